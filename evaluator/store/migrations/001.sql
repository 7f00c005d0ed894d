-- Tables hold records as JSON, and may change between releases. The views below them
-- are what docs/database.md promises.

CREATE TABLE run_record (
  id         TEXT PRIMARY KEY,
  label      TEXT NOT NULL,
  status     TEXT NOT NULL,    -- finished, interrupted, skipped or missed; never running
  started_us INTEGER NOT NULL,
  outcome    INTEGER,          -- where it is not simply the gravest of the steps'
  writer     TEXT,             -- the process that means to finish it
  record     TEXT NOT NULL     -- without its steps
);
CREATE INDEX run_by_start ON run_record (started_us);

CREATE TABLE step_record (
  id       INTEGER PRIMARY KEY,
  run      TEXT NOT NULL REFERENCES run_record ON DELETE CASCADE,
  position INTEGER NOT NULL,
  scenario TEXT NOT NULL,
  name     TEXT NOT NULL,
  engine   TEXT NOT NULL,
  verdict  TEXT NOT NULL,
  outcome  INTEGER NOT NULL,
  record   TEXT NOT NULL,      -- without what the tables below hold
  UNIQUE (run, position)
);
-- This lets a list of runs be made without reading any step's record.
CREATE INDEX step_digest ON step_record (run, scenario, engine, verdict, outcome);
CREATE INDEX step_by_name ON step_record (scenario, name);

CREATE TABLE second_record (
  step   INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  n      INTEGER NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (step, n)
) WITHOUT ROWID;

CREATE TABLE mismatch_record (
  step   INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  n      INTEGER NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (step, n)
);

CREATE TABLE histogram_record (
  step    INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  name    TEXT NOT NULL,
  encoded TEXT NOT NULL,
  PRIMARY KEY (step, name)
);

CREATE TABLE rule_text (
  digest TEXT PRIMARY KEY,
  text   TEXT NOT NULL
);

CREATE TABLE deployed_record (
  step   INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  n      INTEGER NOT NULL,
  digest TEXT NOT NULL REFERENCES rule_text,
  record TEXT NOT NULL,        -- without its text
  PRIMARY KEY (step, n)
) WITHOUT ROWID;
CREATE INDEX deployed_by_text ON deployed_record (digest);

CREATE VIEW runs AS
SELECT id AS run, nullif(label, '') AS label, status,
  strftime('%Y-%m-%d %H:%M:%f', json_extract(record, '$.started')) AS started,
  strftime('%Y-%m-%d %H:%M:%f', json_extract(record, '$.ended')) AS ended,
  json_extract(record, '$.version') AS version,
  json_extract(record, '$.machine.host') AS host,
  json_extract(record, '$.machine.cpu') AS cpu,
  json_extract(record, '$.machine.cores') AS cores,
  json_extract(record, '$.command') AS command,
  record AS json
FROM run_record;

CREATE VIEW steps AS
SELECT run, position, scenario, name AS step, engine,
  json_extract(record, '$.repeat') AS repeat,
  verdict,
  json_extract(record, '$.reason') AS reason,
  json_extract(record, '$.steady') AS steady,
  json_extract(record, '$.engine_info.version') AS engine_version,
  json_extract(record, '$.input_digest') AS input_digest,
  json_extract(record, '$.duration_s') AS duration_s,
  json_extract(record, '$.events') AS events,
  CAST(json_extract(record, '$.offered_rate') AS REAL) AS offered_rate,
  CAST(json_extract(record, '$.achieved_rate') AS REAL) AS achieved_rate,
  CAST(json_extract(record, '$.processed_percent') AS REAL) AS processed_percent,
  json_extract(record, '$.results.expected') AS expected,
  json_extract(record, '$.results.correct') AS correct,
  json_extract(record, '$.results.missing') AS missing,
  json_extract(record, '$.results.duplicate') AS duplicate,
  json_extract(record, '$.results.spurious') AS spurious,
  CAST(json_extract(record, '$.latency_us.p50') AS REAL) AS p50_us,
  CAST(json_extract(record, '$.latency_us.p90') AS REAL) AS p90_us,
  CAST(json_extract(record, '$.latency_us.p99') AS REAL) AS p99_us,
  CAST(json_extract(record, '$.latency_us.p999') AS REAL) AS p999_us,
  CAST(json_extract(record, '$.latency_us.max') AS REAL) AS max_us,
  CAST(json_extract(record, '$.engine_latency_us.p50') AS REAL) AS engine_p50_us,
  CAST(json_extract(record, '$.engine_latency_us.p99') AS REAL) AS engine_p99_us,
  CAST(json_extract(record, '$.cpu_percent') AS REAL) AS cpu_percent,
  json_extract(record, '$.rss_bytes') AS rss_bytes,
  json_extract(record, '$.heap_bytes') AS heap_bytes,
  record AS json
FROM step_record;

CREATE VIEW capacities AS
SELECT r.id AS run,
  json_extract(c.value, '$.scenario') AS scenario,
  json_extract(c.value, '$.engine') AS engine,
  CAST(json_extract(c.value, '$.rate') AS REAL) AS rate,
  json_extract(c.value, '$.limited_by') AS limited_by,
  CAST(json_extract(c.value, '$.p99_bound_us') AS REAL) AS p99_bound_us,
  c.value AS json
FROM run_record r, json_each(r.record, '$.capacity') c
WHERE c.type = 'object';

CREATE VIEW rule_outcomes AS
SELECT s.run, s.position,
  json_extract(r.value, '$.rule') AS rule,
  json_extract(r.value, '$.verdict') AS verdict,
  json_extract(r.value, '$.reason') AS reason,
  json_extract(r.value, '$.truth') AS truth,
  json_extract(r.value, '$.results.expected') AS expected,
  json_extract(r.value, '$.results.correct') AS correct,
  json_extract(r.value, '$.results.missing') AS missing,
  json_extract(r.value, '$.results.duplicate') AS duplicate,
  json_extract(r.value, '$.results.spurious') AS spurious,
  CAST(json_extract(r.value, '$.latency_us.p50') AS REAL) AS p50_us,
  CAST(json_extract(r.value, '$.latency_us.p99') AS REAL) AS p99_us,
  r.value AS json
FROM step_record s, json_each(s.record, '$.rules') r
WHERE r.type = 'object';

CREATE VIEW thresholds AS
SELECT s.run, s.position,
  json_extract(t.value, '$.threshold') AS threshold,
  CAST(json_extract(t.value, '$.value') AS REAL) AS value,
  json_extract(t.value, '$.met') AS met
FROM step_record s, json_each(s.record, '$.thresholds') t;

CREATE VIEW conditions AS
SELECT s.run, s.position, c.key AS name, c.value AS value
FROM step_record s, json_each(s.record, '$.conditions') c
WHERE c.type = 'text';

CREATE VIEW series AS
SELECT s.run, s.position,
  json_extract(x.record, '$.second') AS second,
  json_extract(x.record, '$.events') AS events,
  json_extract(x.record, '$.results') AS results,
  CAST(json_extract(x.record, '$.latency_p50_us') AS REAL) AS p50_us,
  CAST(json_extract(x.record, '$.latency_max_us') AS REAL) AS max_us,
  CAST(json_extract(x.record, '$.cpu_percent') AS REAL) AS cpu_percent,
  json_extract(x.record, '$.rss_bytes') AS rss_bytes,
  x.record AS json
FROM step_record s JOIN second_record x ON x.step = s.id;

CREATE VIEW mismatches AS
SELECT s.run, s.position,
  json_extract(x.record, '$.kind') AS kind,
  json_extract(x.record, '$.result.rule') AS rule,
  json_extract(x.record, '$.result.key') AS key,
  json_extract(x.record, '$.result.time') AS time,
  json_extract(x.record, '$.result.fields') AS fields,
  json_extract(x.record, '$.events') AS events,
  x.record AS json
FROM step_record s JOIN mismatch_record x ON x.step = s.id;

CREATE VIEW histograms AS
SELECT s.run, s.position, x.name, x.encoded
FROM step_record s JOIN histogram_record x ON x.step = s.id;

CREATE VIEW deployed AS
SELECT s.run, s.position,
  json_extract(x.record, '$.rule') AS rule,
  json_extract(x.record, '$.language') AS language,
  t.text
FROM step_record s JOIN deployed_record x ON x.step = s.id JOIN rule_text t USING (digest);
