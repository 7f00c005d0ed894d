today: {base: esper, lateness: 0s, late: now}
planned: {base: flink, lateness: 30s}
