# A call whose response took more than half a second.
fields: {duration_us: int, status: int}
from: e4
where: duration_us > 500000
by: id
emit: [operation, customer, status, duration_us]
