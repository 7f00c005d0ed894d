description: A sequence by key, of 2 to 8 steps over one and the same stream
events:
  - {type: [a, b, c, d, e, f, g, h], id: {uniform: [1, 50]}}
rate: 5000
warmup: 2s
duration: 10s
allow: overloaded
steps:
  - name: length 2
    rules: &chain
      name: chain
      sequence: [&a {as: a, type: a}, &b {as: b, type: b}]
      by: id
      within: 2s
  - name: length 4
    rules: {<<: *chain, sequence: [*a, *b, &c {as: c, type: c}, &d {as: d, type: d}]}
  - name: length 6
    rules: {<<: *chain, sequence: [*a, *b, *c, *d, &e {as: e, type: e}, &f {as: f, type: f}]}
  - name: length 8
    rules: {<<: *chain, sequence: [*a, *b, *c, *d, *e, *f, {as: g, type: g}, {as: h, type: h}]}
