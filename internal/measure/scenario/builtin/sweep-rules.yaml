description: 1 to 100 rules side by side, each with a window that sees every event
rules:
  name: spike
  fields: {value: int}
  from: reading
  window: {sliding: 2s}
  by: id
  emit: {value: value, mean: avg(value)}
  having: value > 990
copies: [1, 3, 10, 30, 100]
events:
  - {type: reading, id: {uniform: [1, 100]}, fields: {value: {uniform: [1, 1000]}}}
rate: 2000
warmup: 2s
duration: 10s
allow: overloaded
