SELECT k AS _key, window_end AS _time, COUNT(*) AS n, SUM(v) AS total
FROM TABLE(TUMBLE(TABLE A, DESCRIPTOR(_rowtime), INTERVAL '1' SECOND))
GROUP BY window_start, window_end, k;
