SELECT _time, _seq AS _seq1, k, v
FROM A
WHERE v >= 900 AND k <> 'k0';
