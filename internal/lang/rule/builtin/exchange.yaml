# One result, e5, for each SOAP exchange whose four messages were all seen:
# request out, request in, response out and response in.
name: exchange
fields: {created_us: int}
all: [{as: e1, type: e1}, {as: e2, type: e2}, {as: e3, type: e3}, {as: e4, type: e4}]
by: id
within: 180s
emit: {t1: e1.created_us, t2: e2.created_us, t3: e3.created_us, t4: e4.created_us}
