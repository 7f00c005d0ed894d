-- MATCH_RECOGNIZE would store every event once for each of the thousands of open attempts.
SET 'table.exec.state.ttl' = '1 min';

SELECT _time, _seq1, _seq2, low, high
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY _seq1 ORDER BY _rowtime) AS place
  FROM (
    SELECT b._rowtime, b._time, a._seq AS _seq1, b._seq AS _seq2, a.v AS low, b.v AS high
    FROM A AS a JOIN B AS b
      ON b._rowtime BETWEEN a._rowtime AND a._rowtime + INTERVAL '0.999' SECOND
      AND b.v > a.v AND b._seq > a._seq
  )
)
WHERE place = 1;
