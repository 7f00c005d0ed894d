description: A distinct count over two minutes, at 100 to 15,000 events a second
rules:
  name: statement-5
  fields: {receivedTimestamp: int}
  from: BenchmarkEvent
  where: attr3 == "Attribute"
  window: {sliding: 2m}
  emit: {attr1: attr1, eventTotal: count_distinct(attr2), receivedTimestamp: receivedTimestamp}
events:
  - type: BenchmarkEvent
    fields:
      attr1: {choice: {Attribute: 81, a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1}}
      attr2: {uniform: [1, 100000]}
      attr3: {choice: {Attribute: 9, Other: 1}}
      processedTimestamp: 0
      receivedTimestamp: time
rate: [100, 1000, 2500, 5000, 10000, 15000]
warmup: 5s
duration: 15s
allow: overloaded
