description: Latency of one driver pair at a steady 100 exchanges a second
source: driver
rules: exchange
exchanges_per_pair: 100
warmup: 2s
duration: 10s
steps:
  - pairs: 1
