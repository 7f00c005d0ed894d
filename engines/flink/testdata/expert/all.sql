SELECT a._id AS _key, GREATEST(a._time, b._time, c._time, d._time) AS _time,
  a._seq AS _seq1, b._seq AS _seq2, c._seq AS _seq3, d._seq AS _seq4, a.v AS v1, b.v AS v2, c.v AS v3, d.v AS v4
FROM A AS a
JOIN B AS b ON b._id = a._id AND b._rowtime BETWEEN a._rowtime - INTERVAL '2' SECOND AND a._rowtime + INTERVAL '2' SECOND
JOIN C AS c ON c._id = a._id AND c._rowtime BETWEEN a._rowtime - INTERVAL '2' SECOND AND a._rowtime + INTERVAL '2' SECOND
JOIN D AS d ON d._id = a._id AND d._rowtime BETWEEN a._rowtime - INTERVAL '2' SECOND AND a._rowtime + INTERVAL '2' SECOND
WHERE GREATEST(a._time, b._time, c._time, d._time) - LEAST(a._time, b._time, c._time, d._time) < 2000;
