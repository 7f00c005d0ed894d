SELECT a._id AS _key, a._time + 1000 AS _time, a._seq AS _seq1, a.v AS asked
FROM A AS a LEFT JOIN B AS b
  ON b._id = a._id AND b._rowtime BETWEEN a._rowtime AND a._rowtime + INTERVAL '0.999' SECOND AND b._seq > a._seq
WHERE b._seq IS NULL;
