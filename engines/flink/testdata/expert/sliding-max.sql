-- Differs from the oracle: an event also sees the later events of its millisecond.
SELECT k AS _key, _time, _seq AS _seq1, MAX(v) OVER w AS top
FROM A
WINDOW w AS (PARTITION BY k ORDER BY _rowtime RANGE BETWEEN INTERVAL '1.999' SECOND PRECEDING AND CURRENT ROW);
