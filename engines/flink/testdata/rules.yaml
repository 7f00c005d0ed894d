name: exchange
fields: {n: int}
all: [{as: e1, type: a}, {as: e2, type: b}, {as: e3, type: c}, {as: e4, type: d}]
by: id
within: 12ms
emit: {t1: e1.n, t4: e4.n}
---
name: all-of-one-type
fields: {n: int}
all: [{as: low, type: a, where: n < 5}, {as: high, type: a, where: n >= low.n}]
within: 1ms
---
name: sequence
fields: {n: int}
sequence: [{as: ask, type: a, where: n > 1}, {as: again, type: a}, {as: reply, type: b, where: "not (n == 3)"}]
by: id
within: 20ms
emit: {total: ask.n + reply.n, s: again.s}
---
name: correlated
fields: {x: float}
sequence: [{as: first, type: a}, {as: higher, type: b, where: x > first.x}]
within: 10ms
emit: {rise: higher.x - first.x}
---
name: correlated-by-key
fields: {x: float}
sequence: [{as: first, type: a}, {as: higher, type: b, where: x > first.x and x < 100}]
by: id
within: 10ms
emit: {rise: higher.x - first.x}
---
name: unanswered
fields: {n: int}
sequence: [{as: ask, type: a}, {as: reply, type: b, where: n > ask.n, absent: true}]
by: id
within: 10ms
emit: {n: ask.n}
---
name: not-repeated
sequence: [{as: one, type: a}, {as: two, type: a, absent: true}]
within: 1ms
---
name: two-then-silence
fields: {n: int}
sequence:
  - {as: ask, type: a}
  - {as: reply, type: b, where: n >= ask.n}
  - {as: complaint, type: c, absent: true}
by: id
within: 15ms
emit: {n: reply.n, who: ask.id}
---
name: types-differ
types: {a: {n: int}, b: {n: float}, c: {n: string}}
sequence: [{as: a, type: a}, {as: b, type: b, where: n > 0.5}, {as: c, type: c}]
by: s
within: 30ms
emit: {a: a.n, b: b.n, c: c.n}
---
name: arithmetic
fields: {n: int, big: int, x: float, ok: bool}
from: a
where: ok or n is null or -n < -2 and x != 1.5
by: ok
emit:
  sum: big + n
  difference: -big - n
  product: big * 2
  ratio: x / (n - 3)
  huge: x * 1e308
  tiny: -(x + 1) / (x * 1e308)
  mixed: n < x
  text: '"it''s"'
---
name: copy
fields: {n: int, big: int, x: float, ok: bool, s: string}
from: b
emit: "*"
---
name: sliding
fields: {n: int, big: int, x: float}
from: a
where: s is not null
window: {sliding: 10ms}
by: id
emit:
  events: count()
  kinds: count_distinct(s)
  total: sum(big)
  mean: avg(n)
  level: avg(x)
  low: min(x)
  high: max(s)
  own: n
having: events > 1 or own > 2
---
name: sliding-for-a-millisecond
fields: {n: int, big: int, x: float, ok: bool}
from: a
window: {sliding: 1ms}
emit: {ones: sum(1), mean: avg(big), total: sum(x), low: min(s), high: max(n + 1), kinds: count_distinct(ok)}
---
name: sliding-for-years
from: a
window: {sliding: 36500d}
emit: {events: count()}
---
name: last
fields: {n: int, x: float}
from: b
window: {last: 3}
emit: {total: sum(x), high: max(n), kinds: count_distinct(x)}
---
name: window-without-aggregates
fields: {n: int}
from: b
window: {last: 3}
emit: {n: n}
having: n > 2
---
name: tumbling
fields: {n: int, big: int}
from: a
window: {tumbling: 7ms}
by: n
emit: {group: n, events: count(), total: sum(big), mean: avg(big), kinds: count_distinct(s)}
having: events > 1 or n > 2
---
name: hopping
fields: {x: float}
from: b
window: {hopping: 12ms, every: 4ms}
emit: {total: sum(x), window_start: min(s)}
---
name: hopping-unevenly
fields: {n: int}
from: b
window: {hopping: 10ms, every: 4ms}
by: id
emit: {total: sum(n)}
---
name: names
fields: {"select": int}
sequence:
  - {as: "*/ first", type: "O'Neil; -- `x` \\u000a \"é😀\""}
  - {as: PATTERN, type: a, where: "`case:concept:name` == \"it's; /* \\ é😀 \" and `select` > 0"}
by: "case:concept:name"
within: 25ms
emit: {"a.b `c` */": "`*/ first`.`select`", window_end: "PATTERN.`case:concept:name`"}
