description: 1 to 30 driver pairs at two exchanges a second each
source: driver
rules: exchange
pairs: [1, 5, 10, 20, 30]
exchanges_per_pair: 2
warmup: 2s
duration: 10s
