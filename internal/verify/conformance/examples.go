package conformance

// The rules of the examples. Neighbours with the same rule share a deployment.
const (
	exchange = "fields: {created_us: int}\nall: [e1, e2, e3, e4]\nby: id\nwithin: 180s\n" +
		"emit: {t1: e1.created_us, t2: e2.created_us, t3: e3.created_us, t4: e4.created_us}"
	both     = "all: [a, b]\nby: id\nwithin: 10ms"
	pair     = "sequence: [a, b]\nby: id\nwithin: 10ms"
	rising   = "fields: {v: int}\nsequence: [a, {as: b, type: a, where: v > a.v}, {as: c, type: a, where: v > b.v}]\nwithin: 10ms\nemit: {gain: c.v - a.v}"
	absence  = "sequence: [a, {type: b, absent: true}]\nby: id\nwithin: 10ms"
	numbers  = "from: a\nfields: {i: int, f: float}\n"
	sliding  = numbers + "where: i != 0\nwindow: {sliding: 10ms}\nby: id\nemit: {n: count(), s: sum(i)}"
	last     = numbers + "where: i != 0\nwindow: {last: 2}\nby: id\nemit: {s: sum(i)}"
	tumbling = "from: a\nwindow: {tumbling: 10ms}\nby: id\nemit: {n: count()}"
	totals   = numbers + "window: {sliding: 10ms}\nemit: {n: count(), d: count_distinct(i), s: sum(i), lo: min(i), hi: max(i), mean: avg(f)}"
	sums     = numbers + "emit: {sum: i + 1, product: i * 2, ratio: 7 / i}"
	values   = "from: a\nfields: {i: int, f: float, b: bool, s: string}\nemit: {i: i, f: f, b: b, s: s}"
)

// examples cover each numbered semantic of docs/rules.md, and each point on which
// engines are known to differ by default.
var examples = []example{
	{"filter", "a filter gives a result for each event of its type that has a key", "from: a\nby: id",
		"a 0 id=x; b 1 id=x; a 2; a 3 id=y; a 3 id=y", "0 x 1; 3 y 4; 3 y 5"},

	{"exchange", "four events of one ID give one result in any order, and exchanges are not cross-joined", exchange,
		"e1 0 id=x created_us=1; e3 1 id=y created_us=7; e2 2 id=x created_us=2; e1 3 id=y created_us=5; e4 4 id=y created_us=8; " +
			"e3 5 id=x created_us=3; e2 6 id=y created_us=6; e1 7 id=z; e2 7 id=z; e2 7 id=z; e4 7 id=z; e4 8 id=x created_us=4",
		"6 y 4,7,2,5 t1=5 t2=6 t3=7 t4=8; 8 x 1,3,6,12 t1=1 t2=2 t3=3 t4=4"},
	{"exchange-edge", "an exchange that takes exactly 180 s gives no result", exchange,
		"e1 0 id=x; e2 0 id=x; e3 0 id=x; e1 1 id=y; e2 1 id=y; e3 1 id=y; e4 180000 id=x; e4 180000 id=y", "180000 y 4,5,6,8"},

	{"all-assignments", "`all` gives a result for every assignment of events to its steps", both,
		"a 0 id=x; b 1 id=x; a 2 id=x; b 3 id=x", "1 x 1,2; 2 x 3,2; 3 x 1,4; 3 x 3,4"},
	{"all-edge", "in `all`, two events exactly W apart do not match", both, "b 0 id=x; b 1 id=x; a 10 id=x", "10 x 3,2"},
	{"all-distinct", "one event cannot fill two steps", "all: [a, {as: b, type: a}]\nwithin: 10ms", "a 0; a 1", "1 - 1,2; 1 - 2,1"},

	{"sequence-edge", "in a sequence, a second event exactly W after the first does not match", pair, "a 0 id=x; a 1 id=x; b 10 id=x", "10 x 2,3"},
	{"equal-times", "events of one time are ordered by seq", pair, "b 5 id=x; a 5 id=x; b 5 id=x; b 5 id=y; a 5 id=y", "5 x 2,3"},
	{"first-fit", "each first event pairs with its first later partner only", pair,
		"a 0 id=x; b 1 id=x; b 2 id=x; a 3 id=x; b 4 id=x", "1 x 1,2; 4 x 4,5"},
	{"nothing-consumed", "one event may complete several attempts", pair, "a 0 id=x; a 1 id=x; b 2 id=x", "2 x 1,3; 2 x 2,3"},
	{"keys", "keys are compared as text, and a null key joins no group", pair,
		"a 0 id=x; a 0; a 0 id=07; b 1; b 1 id=X; b 1 id=7; b 2 id=x", "2 x 1,7"},
	{"out-of-order", "an event earlier than the last is dropped", pair, "a 5 id=x; b 4 id=x; b 6 id=x", "6 x 1,3"},
	{"earlier-steps", "a step's condition may refer to earlier steps", rising,
		"a 0 v=5; a 1 v=1; a 2 v=3; a 3 v=6; a 4 v=10", "3 - 2,3,4 gain=5; 4 - 1,4,5 gain=5; 4 - 3,4,5 gain=7"},
	{"no-going-back", "an attempt does not go back for another event when it is stuck", rising,
		"a 0 v=1; a 1 v=9; a 2 v=2; a 3 v=3; a 4 v=4", "4 - 3,4,5 gain=2"},
	{"whole-sequence-within", "W bounds the whole sequence, not each step", rising, "a 0 v=1; a 6 v=2; a 12 v=3; a 15 v=4", "15 - 2,3,4 gain=2"},

	{"absence", "an absent step gives a result at first + W, unless a later event of the key cancels it", absence,
		"b 0 id=y; a 0 id=x; a 0 id=y; a 1 id=z; b 1 id=z; b 9 id=x; a 9 id=x", "10 y 3; 19 x 7"},
	{"absence-deadline", "an event exactly at the deadline is too late to cancel", absence, "a 0 id=x; b 10 id=x", "10 x 1"},
	{"absence-after-step", "only an event after the step before cancels, and the deadline counts from the first",
		"sequence: [a, b, {type: c, absent: true}]\nby: id\nwithin: 10ms",
		"a 0 id=x; c 1 id=x; b 2 id=x; a 3 id=y; b 4 id=y; c 12 id=y; a 13 id=z", "10 x 1,3"},

	{"sliding-edge", "an event exactly W old has left a sliding window", sliding,
		"a 0 id=x i=1; a 9 id=x i=2; a 10 id=x i=4", "0 x 1 n=1 s=1; 9 x 2 n=2 s=3; 10 x 3 n=2 s=6"},
	{"sliding-ties", "a sliding window ends at the arriving event, even among events of one time", sliding,
		"a 5 id=x i=1; a 5 id=x i=2; a 5 id=y i=4", "5 x 1 n=1 s=1; 5 x 2 n=2 s=3; 5 y 3 n=1 s=4"},
	{"sliding-expiry", "an event that expires gives no result", sliding,
		"a 0 id=x i=1; a 5 id=x i=2; b 12; a 40 id=x i=4", "0 x 1 n=1 s=1; 5 x 2 n=2 s=3; 40 x 4 n=1 s=4"},
	{"last-per-key", "`last` keeps N events for each key, however old", last,
		"a 0 id=x i=1; a 1 id=y i=2; a 2 id=y i=4; a 3 id=x i=8; a 90000 id=x i=16", "0 x 1 s=1; 1 y 2 s=2; 2 y 3 s=6; 3 x 4 s=9; 90000 x 5 s=24"},
	{"where-before-window", "an event that `where` rejects takes no place in the window", last,
		"a 0 id=x i=1; a 1 id=x i=0; a 2 id=x i=2", "0 x 1 s=1; 2 x 3 s=3"},
	{"having-after-window", "an event whose result `having` rejects keeps its place in the window", last + "\nhaving: s > 4",
		"a 0 id=x i=5; a 1 id=x i=-3; a 2 id=x i=8", "0 x 1 s=5; 2 x 3 s=5"},

	{"tumbling-origin", "tumbling windows are aligned to the epoch, not to the first event", tumbling,
		"a 13 id=x; a 19 id=x; a 19 id=y; a 22 id=x", "20 x - n=2; 20 y - n=1; 30 x - n=1"},
	{"tumbling-edge", "an event on a boundary belongs to the next window", tumbling, "a 9 id=x; a 10 id=x; a 10 id=x", "10 x - n=1; 20 x - n=2"},
	{"tumbling-empty", "an empty window gives no result", tumbling, "a 0 id=x; b 15; a 45 id=x", "10 x - n=1; 50 x - n=1"},
	{"hopping", "hopping windows start at multiples of the hop, and give a result at their end",
		"from: a\nwindow: {hopping: 12ms, every: 4ms}\nemit: {n: count()}", "a 1; a 4", "4 - - n=1; 8 - - n=2; 12 - - n=2; 16 - - n=1"},
	{"hopping-uneven", "a window's size need not be a multiple of its hop",
		"from: a\nwindow: {hopping: 10ms, every: 4ms}\nemit: {n: count()}", "a 1; a 6", "2 - - n=1; 6 - - n=1; 10 - - n=2; 14 - - n=1"},

	{"aggregate-nulls", "aggregates skip nulls: over only nulls count_distinct is 0, and the others are left out", totals,
		"a 0; a 1 i=3 f=1; a 2 i=3; a 3 i=-1 f=2", "0 - 1 n=1 d=0; 1 - 2 n=2 d=1 s=3 lo=3 hi=3 mean=1; 2 - 3 n=3 d=1 s=6 lo=3 hi=3 mean=1; 3 - 4 n=4 d=2 s=5 lo=-1 hi=3 mean=1.5"},
	{"aggregate-expiry", "min, max and count_distinct forget events that have left", totals,
		"a 0 i=9; a 5 i=1; a 10 i=4; a 15 i=4", "0 - 1 n=1 d=1 s=9 lo=9 hi=9; 5 - 2 n=2 d=2 s=10 lo=1 hi=9; 10 - 3 n=2 d=2 s=5 lo=1 hi=4; 15 - 4 n=2 d=1 s=8 lo=4 hi=4"},
	{"sum-overflow", "a sum is null while its total is outside 64 bits", sliding,
		"a 0 id=x i=9223372036854775807; a 1 id=x i=1; a 2 id=x i=-2", "0 x 1 n=1 s=9223372036854775807; 1 x 2 n=2; 2 x 3 n=3 s=9223372036854775806"},
	{"float-drift", "a large float that has left the window leaves no error behind", totals,
		"a 0 f=1e30; a 5 f=1; a 10 f=2", "0 - 1 n=1 d=0 mean=1e30; 5 - 2 n=2 d=0 mean=5e29; 10 - 3 n=2 d=0 mean=1.5"},

	{"division", "`/` gives a float, and null for a zero divisor", sums,
		"a 0 i=3; a 1 i=0; a 2", "0 - 1 sum=4 product=6 ratio=2.3333333333; 1 - 2 sum=1 product=0; 2 - 3"},
	{"overflow", "ints have 64 bits, and overflow is null", sums,
		"a 0 i=9007199254740993; a 1 i=9223372036854775807", "0 - 1 sum=9007199254740994 product=18014398509481986 ratio=0; 1 - 2 ratio=0"},
	{"three-valued-logic", "null is neither true nor false", numbers + "where: not (i > 0 and f > 0) or (i is null and f == 5)",
		"a 0 i=1 f=1; a 1 i=1; a 2 i=0; a 3 f=1; a 4 f=5; a 5 f=0; a 6", "2 - 3; 4 - 5; 5 - 6"},
	{"string-order", "strings are ordered by code point", "from: a\nwhere: v < w",
		"a 0 v=Z w=a; a 1 v=10 w=9; a 2 v=é w=z; a 3 v=～ w=😀; a 4 v=a w=a", "0 - 1; 1 - 2; 3 - 4"},
	{"quoting", "backquoted names and quotes in literals stay data", "from: a\nwhere: '`select` == \"it''s\\\"'\nemit: {order: '`a-b`'}",
		`a 0 select=it's\ a-b=1; a 1 select=its a-b=2`, "0 - 1 order=1"},

	{"values", "0, false, markup and every spelling of a number or bool are read", values,
		`a 0 i=0 f=0 b=false s=<&"'😀; a 1 i=+07 f=.5e1 b=TRUE s=0; a 2 i=-9223372036854775808 f=-2. b=1`,
		`0 - 1 i=0 f=0 b=false s=<&"'😀; 1 - 2 i=7 f=5 b=true s=0; 2 - 3 i=-9223372036854775808 f=-2 b=true`},
	{"nulls", "a missing, empty or unfit value is null, and null outputs are left out", values,
		"a 0 i= s=; a 1 i=1.5 f=NaN b=yes; a 2 i=9223372036854775808 f=1e999; a 3 i=0x1 f=1d", "0 - 1; 1 - 2; 2 - 3; 3 - 4"},
	{"repeated-field", "of two fields with one name the first counts", values, "a 0 i=1 i=2 s= s=x", "0 - 1 i=1"},
	{"copy", "`emit: \"*\"` copies a filter's event", "from: a\nfields: {i: int, s: string}\nemit: '*'", "a 0 id=x i=+1 s=07; a 1 i=no", "0 - 1 i=1 s=07; 1 - 2"},
}
