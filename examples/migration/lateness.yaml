rules: declines.yaml
events:
  - type: Payment
    fields:
      card: {uniform: [1, 20000]}
      amount: {uniform: [1.0, 200.0]}
      status: [approved, declined]
rate: 1000
disorder: {share: 3%, up_to: 5s}
lateness: [0s, 1s, 3s, 5s]
