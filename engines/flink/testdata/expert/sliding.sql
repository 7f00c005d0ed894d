-- Differs from the oracle: an event also sees the later events of its millisecond.
SELECT _time, _seq AS _seq1, COUNT(*) OVER w AS n
FROM A
WINDOW w AS (ORDER BY _rowtime RANGE BETWEEN INTERVAL '1.999' SECOND PRECEDING AND CURRENT ROW);
