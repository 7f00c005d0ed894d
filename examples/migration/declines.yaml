# The rule that declines.epl and mended.sql are meant to be, for the oracle.
name: declines
fields: {amount: float}
from: Payment
where: status == "declined" and amount >= 20
window: {sliding: 60s}
by: card
emit: {tries: count(), total: sum(amount)}
having: tries >= 3
