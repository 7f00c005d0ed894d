SELECT k AS _key, window_end AS _time, COUNT(*) AS n, SUM(v) AS total
FROM TABLE(HOP(TABLE A, DESCRIPTOR(_rowtime), INTERVAL '0.1' SECOND, INTERVAL '30' SECOND))
GROUP BY window_start, window_end, k;
