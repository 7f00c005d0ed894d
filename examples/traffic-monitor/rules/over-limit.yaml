# A host that has sent more than 100 MB in ten seconds.
fields: {bytes: int}
from: Flow
window: {sliding: 10s}
by: source
emit: {total_bytes: sum(bytes)}
having: total_bytes > 100000000
