SELECT _time, _seq AS _seq1, attr1, attr2, attr3, processedTimestamp, receivedTimestamp, COUNT(*) OVER w AS held
FROM BenchmarkEvent
WHERE attr1 = 'Attribute'
WINDOW w AS (ORDER BY _rowtime ROWS BETWEEN 0 PRECEDING AND CURRENT ROW);
