-- An interval join would give every answer to a request, and the rule asks for the first.
WITH events AS (
  SELECT TRUE AS is_request, _id, _seq, _time, _rowtime, v FROM A
  UNION ALL
  SELECT FALSE, _id, _seq, _time, _rowtime, v FROM B
)
SELECT _id AS _key, _time, _seq1, _seq2, asked, answered
FROM events MATCH_RECOGNIZE (
  PARTITION BY _id
  ORDER BY _rowtime, _seq
  MEASURES b._time AS _time, a._seq AS _seq1, b._seq AS _seq2, a.v AS asked, b.v AS answered
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (a skipped*? b) WITHIN INTERVAL '1' SECOND
  DEFINE a AS a.is_request, b AS NOT b.is_request
);
