description: The exchange rule within 2 seconds, in a steady state, for the capacity search
source: exchanges
rules:
  name: exchange-2s
  fields: {created_us: int}
  all: [{as: e1, type: e1}, {as: e2, type: e2}, {as: e3, type: e3}, {as: e4, type: e4}]
  by: id
  within: 2s
  emit: {t1: e1.created_us, t2: e2.created_us, t3: e3.created_us, t4: e4.created_us}
rate: 10000
warmup: 1s
duration: 5s
keep_engine: true
