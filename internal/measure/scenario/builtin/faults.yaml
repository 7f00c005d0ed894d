description: What a kill, a pause, a cut link and a stalled subscriber cost, and how long recovery takes
rules:
  - name: asked
    from: ask
    window: {tumbling: 1s}
    by: id
    emit: {asks: count()}
  - name: answered
    sequence: [{as: ask, type: ask}, {as: reply, type: reply}]
    by: id
    within: 1s
events:
  - {type: ask, id: {uniform: [1, 200]}}
  - {type: reply, id: {uniform: [1, 200]}}
rate: 1000
warmup: 2s
duration: 25s
steps:
  - {name: kill, fault: kill, allow: [wrong, overloaded]}
  - {name: pause, fault: pause}
  - {name: cut, fault: cut}
  - {name: stall, fault: stall}
