name: paper-esper
description: The exchange rule, with the Esper join as the paper prints it
source: driver
rules:
  name: exchange
  fields: {created_us: int}
  all: [{as: e1, type: e1}, {as: e2, type: e2}, {as: e3, type: e3}, {as: e4, type: e4}]
  by: id
  within: 180s
  emit: {t1: e1.created_us, t2: e2.created_us, t3: e3.created_us, t4: e4.created_us}
  text: {epl: exchange.epl}
pairs: 1
exchanges_per_pair: 10
prime: 0s # the wrong join grows with the square of the events in its window
warmup: 0s
duration: 2s
