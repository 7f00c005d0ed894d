description: A sliding count and sum, over 1 to a million keys
rules:
  name: total
  fields: {value: int}
  from: reading
  window: {sliding: 10s}
  by: id
  emit: {readings: count(), total: sum(value)}
rate: 5000
duration: 10s
allow: overloaded
steps:
  - name: 1 key
    events: &reading {type: reading, id: 1, fields: {value: {uniform: [1, 1000]}}}
  - {name: 100 keys, events: {<<: *reading, id: {uniform: [1, 100]}}}
  - {name: 10000 keys, events: {<<: *reading, id: {uniform: [1, 10000]}}}
  - {name: 1000000 keys, events: {<<: *reading, id: {uniform: [1, 1000000]}}}
