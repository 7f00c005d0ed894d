# A host that has just tried its twentieth port in ten seconds.
fields: {port: int}
from: Flow
window: {sliding: 10s}
by: source
emit: {ports: count_distinct(port)}
having: ports == 20
