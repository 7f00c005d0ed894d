-- Alerts when a card is declined for the third time within a minute.

CREATE VIEW declined AS
SELECT _seq, _time, _rowtime, card, amount
FROM Payment
WHERE status = 'declined' AND amount >= 20;

CREATE VIEW tries AS
SELECT _seq, _time, card, COUNT(*) OVER w AS tries, SUM(amount) OVER w AS total
FROM declined
WINDOW w AS (PARTITION BY card ORDER BY _rowtime
  RANGE BETWEEN INTERVAL '59.999' SECOND PRECEDING AND CURRENT ROW);

CREATE VIEW alerts AS
SELECT _time, card AS _key, _seq AS _seq1, tries, total
FROM tries
WHERE tries >= 3;
