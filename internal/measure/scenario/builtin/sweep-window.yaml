description: A sliding average by key, over windows of 100 ms to a minute
events:
  - {type: reading, id: {uniform: [1, 100]}, fields: {value: {uniform: [1, 1000]}}}
rate: 5000
duration: 10s
allow: overloaded
steps:
  - name: window 100ms
    rules: &average
      name: average
      fields: {value: int}
      from: reading
      window: {sliding: 100ms}
      by: id
      emit: {mean: avg(value), peak: max(value)}
  - {name: window 1s, rules: {<<: *average, window: {sliding: 1s}}}
  - {name: window 10s, rules: {<<: *average, window: {sliding: 10s}}}
  - {name: window 1m, rules: {<<: *average, window: {sliding: 1m}}}
