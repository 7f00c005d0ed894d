description: One result for each e4 and no state, which leaves the cost of the transport
source: exchanges
spread: true
rules: {name: passthrough, from: e4, by: id}
rate: 1000
warmup: 2s
duration: 10s
keep_engine: true
