name: exchange
fields: {created_us: int}
all: [{as: e1, type: e1}, {as: e2, type: e2}, {as: e3, type: e3}, {as: e4, type: e4}]
by: id
within: 180s
emit: {t1: e1.created_us, t4: e4.created_us}
---
name: pair
fields: {price: float, size: int}
all:
  - {as: low, type: trade, where: size > 10}
  - {as: high, type: trade, where: price > low.price * 2 and size < 1.5}
within: 500ms
emit: {gain: high.price - low.price}
---
name: nulls
fields: {n: int, ok: bool}
all:
  - {as: a, type: A, where: not (n is not null) or ok}
  - {as: b, type: B, where: a.ok is null and (a.n + n) is null}
by: id
within: 1s
---
name: unanswered
fields: {size: int}
sequence:
  - {as: ask, type: e1, where: size > 100}
  - {as: reply, type: e4, absent: true}
by: id
within: 2s
emit: {size: ask.size}
---
name: rising
fields: {price: float}
sequence:
  - {as: first, type: tick}
  - {as: tick, type: tick, where: price > first.price}
  - {as: price, type: tick, where: price > tick.price}
  - {as: drop, type: tick, where: price < first.price, absent: true}
by: symbol
within: 1m
---
name: filter
fields: {size: int, "case:concept:name": string, "a.b`c": string, order: bool}
from: Confirmation of receipt
where: (size >= -9223372036854775808 or order) and `case:concept:name` != "it's"
emit: "*"
---
name: sliding
from: BenchmarkEvent
where: attr3 == "Attribute"
window: {sliding: 2m}
by: attr1
emit: {total: count_distinct(attr2), attr1: max(attr2)}
having: total > 1 and attr2 is not null
---
name: last
fields: {size: int}
from: e1
window: {last: 3}
by: id
emit: {mean: avg(size), size: sum(size)}
---
name: tumbling
fields: {price: float}
from: tick
window: {tumbling: 10s}
by: symbol
emit: {n: count(), total: sum(price), low: min(price)}
having: n > 1
---
name: hopping
from: e1
window: {hopping: 10s, every: 3s}
by: id
emit: {n: count()}
---
name: bounds
fields: {n: int, x: float}
sequence:
  - {as: a, type: A}
  - {as: b, type: B, where: n >= a.n}
  - {as: c, type: C, where: -b.x * a.n >= x}
  - {as: d, type: D, where: n < b.n - c.n, absent: true}
within: 1s
---
name: hopping-totals
fields: {n: int, x: float, ok: bool}
from: e1
window: {hopping: 1s, every: 300ms}
emit: {a: sum(n), b: avg(x), c: max(s), d: min(x), e: count_distinct(ok), f: count_distinct(s), g: sum(x / n)}
having: count() > 1
