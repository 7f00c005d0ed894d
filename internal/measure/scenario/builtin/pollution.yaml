description: 20 exchanges a second among 10 to 200 irrelevant events each, of two kinds
source: driver
rules: exchange
exchanges_per_pair: 20
noise_kind: [unused, incomplete]
noise: [10, 25, 50, 100, 200] # irrelevant events per exchange
warmup: 2s
duration: 10s
