description: A distinct count over 2 seconds by group, in a steady state, for the capacity search
rules:
  name: statement-6-2s
  fields: {receivedTimestamp: int}
  from: BenchmarkEvent
  where: attr3 == "Attribute"
  window: {sliding: 2s}
  by: attr1
  emit: {attr1: attr1, eventTotal: count_distinct(attr2), receivedTimestamp: receivedTimestamp}
events:
  - type: BenchmarkEvent
    fields:
      attr1: {choice: {Attribute: 81, a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1}}
      attr2: {uniform: [1, 100000]}
      attr3: {choice: {Attribute: 9, Other: 1}}
      processedTimestamp: 0
      receivedTimestamp: time
rate: 10000
warmup: 1s
duration: 5s
keep_engine: true
