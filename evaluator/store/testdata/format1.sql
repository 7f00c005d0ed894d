-- A database of format 1, as sqlite3's .dump wrote it. It never changes.
PRAGMA application_id = 1128616002;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE run_record (
  id         TEXT PRIMARY KEY,
  label      TEXT NOT NULL,
  status     TEXT NOT NULL,    -- finished or interrupted, never running
  started_us INTEGER NOT NULL,
  outcome    INTEGER,          -- where it is not simply the gravest of the steps'
  writer     TEXT,             -- the process that means to finish it
  record     TEXT NOT NULL     -- without its steps
);
INSERT INTO run_record VALUES('3b187b7d-6541-44e2-88f2-3865ea291039','first','finished',1798205228808963,NULL,NULL,'{"run":"3b187b7d-6541-44e2-88f2-3865ea291039","label":"first","status":"finished","started":"2026-12-25T13:27:08.808963991Z","ended":"2026-12-25T13:27:10.78510804Z","command":["cepbench","run","small.yaml","--engines","engines.yaml","--engine","native,shedding,passthrough","--label","first"],"version":"devel","machine":{"host":"vm","os":"linux","arch":"amd64","cpu":"AMD EPYC","cores":2,"memory_bytes":25273536512,"go":"go1.26.8"},"scenarios":[{"name":"small","seed":1,"text":"source: exchanges\nrate: 800\nwarmup: 0s\nduration: 500ms\nlag_limit: 10s\nthresholds: [p50 \u003c 1s]\n"}],"steps":null}');
INSERT INTO run_record VALUES('0ebefcab-28db-4d0c-8deb-6de42f4183b4','','finished',1798205052630381,0,NULL,'{"run":"0ebefcab-28db-4d0c-8deb-6de42f4183b4","status":"finished","started":"2026-12-25T13:24:12.630381252Z","ended":"2026-12-25T13:24:43.036972176Z","command":["cepbench","calibrate","--duration","1s"],"version":"devel","machine":{"host":"vm","os":"linux","arch":"amd64","cpu":"AMD EPYC","cores":2,"memory_bytes":25273536512,"go":"go1.26.8"},"scenarios":[{"name":"passthrough","description":"One result for each e4 and no state, which leaves the cost of the transport","seed":1,"text":"description: One result for each e4 and no state, which leaves the cost of the transport\nsource: exchanges\nrules: {name: passthrough, from: e4, by: id}\nrate: 1000\nwarmup: 2s\nduration: 10s\nkeep_engine: true\n"}],"capacity":[{"scenario":"passthrough","step":"passthrough","engine":"passthrough","rate":36587.82,"p99_bound_us":50000,"confirm_s":1,"latency_us":{"count":9188,"p50":9830.4,"p90":21987.3,"p99":30588.9,"p999":null,"max":33414.6},"cpu_percent":9.33,"rss_bytes":27381760,"limited_by":"latency","reason":"at 40836 events/s: p99 was 53.22ms, above the bound of 50ms"}],"calibration":{"engine":"passthrough","batch":1000,"ceiling_rate":36587.82,"floor_rate":1000,"floor_latency_us":{"count":250,"p50":1955.8,"p90":7426,"p99":null,"p999":null,"max":21209.7},"send_lag_us":{"count":1000,"p50":1035.8,"p90":5361.7,"p99":14778.4,"p999":null,"max":20701.6}},"steps":null}');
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
INSERT INTO step_record VALUES(4,'3b187b7d-6541-44e2-88f2-3865ea291039',0,'small','small','native','ok',0,'{"scenario":"small","step":"small","engine":"native","repeat":1,"verdict":"ok","steady":false,"notes":["other programs used over 30% of a core on this machine"],"conditions":{"arrivals":"constant","batch":"1000","noise":"0","pairs":"1","rate":"800","rules":"1","source":"exchanges"},"started":"2026-12-25T13:27:08.91974014Z","warmup_s":0,"duration_s":0.5,"input_digest":"c2c676cd0655b1191ed22595c313bd7ae9fcda99fdbc9efebe6cf3de5d848d4f","sent_digest":"5e2829a1ac3eb1c2a60238bbc6573e62112dbdb54109526fe65bd188e3fb501b","engine_info":{"name":"native","version":"devel","settings":[{"name":"workers","value":"1"},{"name":"shed_bound","value":"0s"},{"name":"shed_policy","value":"utility"},{"name":"cost","value":"0s"}]},"events":400,"messages":97,"offered_rate":800,"achieved_rate":800,"processed_percent":100,"cpu_percent":5.41,"rss_bytes":24031232,"heap_bytes":982232,"bench_cpu_percent":5.63,"other_cpu_percent":190.95,"steal_percent":2,"results":{"expected":100,"correct":100,"missing":0,"duplicate":0,"spurious":0},"loss":{"late":0,"shed":0,"undelivered":0},"quality":{"precision":1,"recall":1,"f1":1},"latency_us":{"count":100,"p50":894,"p90":2996.2,"p99":null,"p999":null,"max":7723},"send_lag_us":{"count":400,"p50":504.8,"p90":2625.5,"p99":null,"p999":null,"max":7214.7},"driver_us":null,"transport_us":{"count":100,"p50":319,"p90":445.4,"p99":null,"p999":null,"max":2543.1},"watermark_wait_us":null,"engine_latency_us":{"count":100,"p50":18,"p90":33.4,"p99":null,"p999":null,"max":84},"rules":[{"rule":"exchange","verdict":"ok","truth":"oracle","compared":["time","key","events","fields"],"results":{"expected":100,"correct":100,"missing":0,"duplicate":0,"spurious":0},"whole_step":{"expected":100,"correct":100,"missing":0,"duplicate":0,"spurious":0},"latency_us":{"count":100,"p50":894,"p90":2996.2,"p99":null,"p999":null,"max":7723}}],"thresholds":[{"threshold":"p50 \u003c 1s","figure":"p50","value":894,"met":true}]}');
INSERT INTO step_record VALUES(5,'3b187b7d-6541-44e2-88f2-3865ea291039',1,'small','small','shedding','overloaded',2,'{"scenario":"small","step":"small","engine":"shedding","repeat":1,"verdict":"overloaded","reason":"the engine reported 237 events shed","steady":false,"notes":["other programs used over 30% of a core on this machine"],"conditions":{"arrivals":"constant","batch":"1000","noise":"0","pairs":"1","rate":"800","rules":"1","source":"exchanges"},"started":"2026-12-25T13:27:09.733248083Z","warmup_s":0,"duration_s":0.5,"input_digest":"c2c676cd0655b1191ed22595c313bd7ae9fcda99fdbc9efebe6cf3de5d848d4f","sent_digest":"5e2829a1ac3eb1c2a60238bbc6573e62112dbdb54109526fe65bd188e3fb501b","engine_info":{"name":"native","version":"devel","settings":[{"name":"workers","value":"1"},{"name":"shed_bound","value":"100ms"},{"name":"shed_policy","value":"utility"},{"name":"cost","value":"1ms"}]},"events":400,"messages":10,"offered_rate":800,"achieved_rate":669.08,"processed_percent":40.75,"cpu_percent":20.94,"rss_bytes":23879680,"heap_bytes":1042176,"bench_cpu_percent":2.15,"other_cpu_percent":174.07,"steal_percent":0,"results":{"expected":100,"correct":39,"missing":61,"duplicate":0,"spurious":0},"loss":{"late":0,"shed":237,"undelivered":0},"quality":{"precision":1,"recall":0.39,"f1":0.5611510791366906},"latency_us":{"count":39,"p50":74973.2,"p90":null,"p99":null,"p999":null,"max":107386.4},"send_lag_us":{"count":400,"p50":30883.8,"p90":61767.7,"p99":null,"p999":null,"max":75878.2},"driver_us":null,"transport_us":{"count":39,"p50":4079.6,"p90":null,"p99":null,"p999":null,"max":32757.6},"watermark_wait_us":null,"engine_latency_us":{"count":39,"p50":37847,"p90":null,"p99":null,"p999":null,"max":72753.5},"rules":[{"rule":"exchange","verdict":"overloaded","reason":"the engine reported 237 events shed","truth":"oracle","compared":["time","key","events","fields"],"results":{"expected":100,"correct":39,"missing":61,"duplicate":0,"spurious":0},"whole_step":{"expected":100,"correct":39,"missing":61,"duplicate":0,"spurious":0},"latency_us":{"count":39,"p50":74973.2,"p90":null,"p99":null,"p999":null,"max":107386.4}}],"thresholds":[{"threshold":"p50 \u003c 1s","figure":"p50","value":74973.2,"met":true}]}');
INSERT INTO step_record VALUES(6,'3b187b7d-6541-44e2-88f2-3865ea291039',2,'small','small','passthrough','unsupported',2,'{"scenario":"small","step":"small","engine":"passthrough","repeat":1,"verdict":"unsupported","reason":"a pass-through engine takes only `from: TYPE` with `by: id`","steady":false,"conditions":{"arrivals":"constant","batch":"1000","noise":"0","pairs":"1","rate":"800","rules":"1","source":"exchanges"},"started":"2026-12-25T13:27:10.593651354Z","warmup_s":0,"duration_s":0.5,"input_digest":"c2c676cd0655b1191ed22595c313bd7ae9fcda99fdbc9efebe6cf3de5d848d4f","sent_digest":null,"engine_info":{"name":"passthrough","version":"devel","settings":[{"name":"delay","value":"0s"},{"name":"rate","value":"0"}]},"events":null,"messages":null,"offered_rate":800,"achieved_rate":null,"processed_percent":null,"cpu_percent":null,"rss_bytes":null,"heap_bytes":null,"bench_cpu_percent":null,"other_cpu_percent":null,"steal_percent":null,"results":null,"loss":null,"quality":null,"latency_us":null,"send_lag_us":null,"driver_us":null,"transport_us":null,"watermark_wait_us":null,"engine_latency_us":null,"rules":[{"rule":"exchange","verdict":"unsupported","reason":"a pass-through engine takes only `from: TYPE` with `by: id`","results":null,"whole_step":null,"latency_us":null}],"thresholds":[{"threshold":"p50 \u003c 1s","figure":"p50","value":null,"met":false}]}');
CREATE TABLE second_record (
  step   INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  n      INTEGER NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (step, n)
) WITHOUT ROWID;
INSERT INTO second_record VALUES(4,0,'{"second":0,"events":400,"results":100,"latency_p50_us":890.9,"latency_max_us":7723,"cpu_percent":5.41,"rss_bytes":24031232}');
INSERT INTO second_record VALUES(5,0,'{"second":0,"events":400,"results":39,"latency_p50_us":74775.4,"latency_max_us":107386.4,"cpu_percent":20.94,"rss_bytes":23879680}');
CREATE TABLE mismatch_record (
  step   INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  n      INTEGER NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (step, n)
);
INSERT INTO mismatch_record VALUES(5,0,'{"kind":"missing","result":{"rule":"exchange","time":1704067200030,"key":"26734e1e-9543-4309-baa4-39b98ab44eb1","events":[25,26,27,28],"fields":{"t1":"1704067200030000","t2":"1704067200030001","t3":"1704067200030002","t4":"1704067200030003"}},"events":[{"seq":25,"time":1704067200030,"type":"e1","id":"26734e1e-9543-4309-baa4-39b98ab44eb1","fields":{"created_us":"1704067200030000"}},{"seq":26,"time":1704067200030,"type":"e2","id":"26734e1e-9543-4309-baa4-39b98ab44eb1","fields":{"created_us":"1704067200030001"}},{"seq":27,"time":1704067200030,"type":"e3","id":"26734e1e-9543-4309-baa4-39b98ab44eb1","fields":{"created_us":"1704067200030002"}},{"seq":28,"time":1704067200030,"type":"e4","id":"26734e1e-9543-4309-baa4-39b98ab44eb1","fields":{"created_us":"1704067200030003"}}]}');
INSERT INTO mismatch_record VALUES(5,1,'{"kind":"missing","result":{"rule":"exchange","time":1704067200040,"key":"93cd0116-a8b2-45e2-9f4b-9b2df40040fe","events":[33,34,35,36],"fields":{"t1":"1704067200040000","t2":"1704067200040001","t3":"1704067200040002","t4":"1704067200040003"}},"events":[{"seq":33,"time":1704067200040,"type":"e1","id":"93cd0116-a8b2-45e2-9f4b-9b2df40040fe","fields":{"created_us":"1704067200040000"}},{"seq":34,"time":1704067200040,"type":"e2","id":"93cd0116-a8b2-45e2-9f4b-9b2df40040fe","fields":{"created_us":"1704067200040001"}},{"seq":35,"time":1704067200040,"type":"e3","id":"93cd0116-a8b2-45e2-9f4b-9b2df40040fe","fields":{"created_us":"1704067200040002"}},{"seq":36,"time":1704067200040,"type":"e4","id":"93cd0116-a8b2-45e2-9f4b-9b2df40040fe","fields":{"created_us":"1704067200040003"}}]}');
INSERT INTO mismatch_record VALUES(5,2,'{"kind":"missing","result":{"rule":"exchange","time":1704067200050,"key":"067e390f-dadb-4482-9b71-59866afdd2d8","events":[41,42,43,44],"fields":{"t1":"1704067200050000","t2":"1704067200050001","t3":"1704067200050002","t4":"1704067200050003"}},"events":[{"seq":41,"time":1704067200050,"type":"e1","id":"067e390f-dadb-4482-9b71-59866afdd2d8","fields":{"created_us":"1704067200050000"}},{"seq":42,"time":1704067200050,"type":"e2","id":"067e390f-dadb-4482-9b71-59866afdd2d8","fields":{"created_us":"1704067200050001"}},{"seq":43,"time":1704067200050,"type":"e3","id":"067e390f-dadb-4482-9b71-59866afdd2d8","fields":{"created_us":"1704067200050002"}},{"seq":44,"time":1704067200050,"type":"e4","id":"067e390f-dadb-4482-9b71-59866afdd2d8","fields":{"created_us":"1704067200050003"}}]}');
INSERT INTO mismatch_record VALUES(5,3,'{"kind":"missing","result":{"rule":"exchange","time":1704067200070,"key":"10c1c361-45f6-4422-9458-ec8dc412f48c","events":[57,58,59,60],"fields":{"t1":"1704067200070000","t2":"1704067200070001","t3":"1704067200070002","t4":"1704067200070003"}},"events":[{"seq":57,"time":1704067200070,"type":"e1","id":"10c1c361-45f6-4422-9458-ec8dc412f48c","fields":{"created_us":"1704067200070000"}},{"seq":58,"time":1704067200070,"type":"e2","id":"10c1c361-45f6-4422-9458-ec8dc412f48c","fields":{"created_us":"1704067200070001"}},{"seq":59,"time":1704067200070,"type":"e3","id":"10c1c361-45f6-4422-9458-ec8dc412f48c","fields":{"created_us":"1704067200070002"}},{"seq":60,"time":1704067200070,"type":"e4","id":"10c1c361-45f6-4422-9458-ec8dc412f48c","fields":{"created_us":"1704067200070003"}}]}');
INSERT INTO mismatch_record VALUES(5,4,'{"kind":"missing","result":{"rule":"exchange","time":1704067200075,"key":"109b376e-cc6e-4aa0-88bc-f7b3e829f162","events":[61,62,63,64],"fields":{"t1":"1704067200075000","t2":"1704067200075001","t3":"1704067200075002","t4":"1704067200075003"}},"events":[{"seq":61,"time":1704067200075,"type":"e1","id":"109b376e-cc6e-4aa0-88bc-f7b3e829f162","fields":{"created_us":"1704067200075000"}},{"seq":62,"time":1704067200075,"type":"e2","id":"109b376e-cc6e-4aa0-88bc-f7b3e829f162","fields":{"created_us":"1704067200075001"}},{"seq":63,"time":1704067200075,"type":"e3","id":"109b376e-cc6e-4aa0-88bc-f7b3e829f162","fields":{"created_us":"1704067200075002"}},{"seq":64,"time":1704067200075,"type":"e4","id":"109b376e-cc6e-4aa0-88bc-f7b3e829f162","fields":{"created_us":"1704067200075003"}}]}');
CREATE TABLE histogram_record (
  step    INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  name    TEXT NOT NULL,
  encoded TEXT NOT NULL,
  PRIMARY KEY (step, name)
);
INSERT INTO histogram_record VALUES(4,'engine_latency','HISTFAAAALt42izKPUoDURiF4e8+c4dLCGEIQWRQGFJYBBGxCJaC2KRKIVYWYmHhGmxtZRAXYGHhAlyA7sQl6A4UJ57m/L2790+ziPiIjap/TzFa3pbTiJPvzfBw5trKyic9C2ududq5S9u2XGkdCZ2QI5sRRkJoc6UMrcoNY7X4e+tcTOzkojYxypVGsVRMB2ShEQ6GfGyuM3YjHObGhbGv5CW5U3tOHpOfZM9Ua99r8pa8Z2t90We/AQAA//9gBBX4');
INSERT INTO histogram_record VALUES(4,'latency','HISTFAAAANV42izOIUtrARwF8P//d++4jMd4PC6Phb0xlh7vA4zxkqiYDQajUcRkNg0Uw5AhBjGIwbBkNIqfYdFqtSiyKMqcJ5wD5xw458/ReR0RT7FE8a0ZzcFetRax8rI05qdp2yzN+GecfqiErr6BTftqhbZaraMQWhr6ar+Fv0LDVRJ+Wtf8alyk99Kuu3TGdeqZpI7XBd2kX45TpW1D5WERe1zuHmoKta6ey7Sq5YRKz1uapjBilIYmhSlD7cWr8r8tOw58lFpuS+7TuPBcmPMZAAD//5nzIuI=');
INSERT INTO histogram_record VALUES(4,'send_lag','HISTFAAAAPB42izMsWpTARyF8fu/N9f7kxAMhBAkhiAiQUJwkOAgEhAcHEUcgohmcHBwzCASXIRMDiVDnyBT6RBKxwylhFJKpz5AaZeuXTsUSkjPcuBwvu/Jv1ktSZLLZJPsviN52P9ZvEuSwfVmWH13EI7S6jz118Afb41shSEdYw1lhedkfnij0NZR9kvFRK6lZ+KTropZaDvJTHO/LXN7NTWHYTs89chVOA/fPHaxPj4zDa81vDC2HyZuw//Q01e3E9WXWt5bhbG63dTIl7UtdxbmD3xe80OFD5pe6ToNi5KPbkqavlqWHGcWqbsAAAD//89CLTs=');
INSERT INTO histogram_record VALUES(4,'transport','HISTFAAAALB42izMMUoDQRyF8f/+ZoZlWJawhCABJUUKq1SSWlQsrcR6CxGxsPAAwUYQa/EwnsJT2HsEWeNrPngf7x2+vM8j4jP2Sf9som4f2vOI05998f3a2Hny1nhUjG5cCXfuHegshKTmpcFaSxJ0ecLcmiWDqrNShI1BknTTLldtrrnmmHwuWqGY2eps/p4TZyY9KHpmRsdGycKl3rMLR3q3dlrJiWsfxdfKbwAAAP//qSkSMQ==');
INSERT INTO histogram_record VALUES(5,'engine_latency','HISTFAAAAIZ42pJpmSzMwMAQywABzFCakYHTNJPdiYHB/gNEYO4DRqblTEziTOVMT5mZvJkWMjPtZ2KSZ7rOwsTOpMrEyvSamektE5My018mplKm6UxMexmZ6pkUmZjcWZiZzjMx8TKxMlUzzWVkcmfazMj0npHpOCOTOdN5RiZmpnAmQAAAAP//VGgWUg==');
INSERT INTO histogram_record VALUES(5,'latency','HISTFAAAAHZ42iyKIQqCQRgF3zf766Kw6UuCIJs3GUwGQfAMHkE8hzajwbzZ4CE8ghfRaBN2feXBzMzPV5e0V1/4v2myOsattHl3UD9GnXIf8xi4GM+BL+wQEWeBCJwMhxEZp+AEEk2Xlq2ZsSSSeMHNyBz4BQAA///lGA54');
INSERT INTO histogram_record VALUES(5,'send_lag','HISTFAAAAMd42nSKsUrDUBRA733PmBNBEgkqEiE4ODlICA5OAYM4ODo7ijhKvkBQxE1xdBAHKf2KfkLp2KndSsnQfkJ5vBa69C73nHPv8et3KiJj8WOXWyW6eAqvRKq5D+2n0j2gNdwzjHkzjLYZWGY7/BimyhkRf5aKnmGivAQ0pFj6Ss6v8sz/Fg37Pu3xoXwZLgkRHoh53+ARPLLr3jtKhk1KAmp3PsJCsbLMm3DjLHdsuXZ8ss5Jya2PBefUxBxyyh2LAAAA//+FWydF');
INSERT INTO histogram_record VALUES(5,'transport','HISTFAAAAI142pJpmSzMwMCQwQABzFCakYHTNJPdiYHB/gNE4PY0RqZWFqaJTEzhTCcZmXYyMl3nZzrJyiTJ9JUdJMrN5M90mokplOkmM9NXRiZepteMTN3MTP2cTJ1MTLPZmJSZhJncmSSZuJlmMzJNZWRaycq0l5lJlamTmUmeaTvI1KmMTH85mQABAAD//5thGTs=');
CREATE TABLE rule_text (
  digest TEXT PRIMARY KEY,
  text   TEXT NOT NULL
);
INSERT INTO rule_text VALUES('801485f7b74b11d01daa6fc1a6b9ac64e053c097a6e47df8513acaaea1cc87a6','{"name":"exchange","types":[{"name":"e1","fields":[{"name":"created_us","type":"int"}]},{"name":"e2","fields":[{"name":"created_us","type":"int"}]},{"name":"e3","fields":[{"name":"created_us","type":"int"}]},{"name":"e4","fields":[{"name":"created_us","type":"int"}]}],"by":"id","all":[{"as":"e1","type":"e1"},{"as":"e2","type":"e2"},{"as":"e3","type":"e3"},{"as":"e4","type":"e4"}],"within_ms":180000,"emit":[{"name":"t1","expr":{"op":"ref","type":"int","step":"e1","field":"created_us"}},{"name":"t2","expr":{"op":"ref","type":"int","step":"e2","field":"created_us"}},{"name":"t3","expr":{"op":"ref","type":"int","step":"e3","field":"created_us"}},{"name":"t4","expr":{"op":"ref","type":"int","step":"e4","field":"created_us"}}]}');
CREATE TABLE deployed_record (
  step   INTEGER NOT NULL REFERENCES step_record ON DELETE CASCADE,
  n      INTEGER NOT NULL,
  digest TEXT NOT NULL REFERENCES rule_text,
  record TEXT NOT NULL,        -- without its text
  PRIMARY KEY (step, n)
) WITHOUT ROWID;
INSERT INTO deployed_record VALUES(4,0,'801485f7b74b11d01daa6fc1a6b9ac64e053c097a6e47df8513acaaea1cc87a6','{"rule":"exchange","language":"neutral","text":""}');
INSERT INTO deployed_record VALUES(5,0,'801485f7b74b11d01daa6fc1a6b9ac64e053c097a6e47df8513acaaea1cc87a6','{"rule":"exchange","language":"neutral","text":""}');
CREATE INDEX run_by_start ON run_record (started_us);
CREATE INDEX step_digest ON step_record (run, scenario, engine, verdict, outcome);
CREATE INDEX step_by_name ON step_record (scenario, name);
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
COMMIT;
