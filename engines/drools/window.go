package drools

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/internal/lang/rule"
)

// aggregates names each aggregate's accumulate function, and its class in the
// wrapper's Aggregates. The names differ from those of Drools' own functions,
// which would take precedence.
var aggregates = map[rule.Op]struct{ function, class string }{
	rule.CountDistinct: {"countDistinct", "CountDistinct"},
	rule.Sum:           {"sumOf", "Sum"},
	rule.Avg:           {"meanOf", "Mean"},
	rule.Min:           {"minOf", "Min"},
	rule.Max:           {"maxOf", "Max"},
}

// source is the class of the events of a filter or window.
func (p *program) source() *class { return p.events[p.From] }

// passing is the pattern of the events that have a key and pass where, after the
// given constraints.
func (p *program) passing(variable string, first ...string) string {
	c := p.source()
	where := p.constraints(p.Where, func(ref *rule.Expr) string { return c.ids[ref.Field] })
	return pattern(variable+" : "+c.name, slices.Concat(first, c.keyed(), where)...)
}

// fieldsOf reads the fields of a bound event, in Java.
func (p *program) fieldsOf(variable string) scope {
	return func(ref *rule.Expr) string { return get(variable, p.source().ids[ref.Field]) }
}

func (p *program) filter() {
	p.expire(lifeOf(brief))
	p.addRule("filter", nil, []string{p.passing("$event")},
		p.report(p.fieldsOf("$event"), "$event.get_time()", get("$event", p.source().key), "$event.get_seq()"))
}

// over follows a pattern that takes only events younger than ms.
func over(ms int64) string { return " over window:time(" + duration(ms) + ")" }

// sliding joins each key's running aggregates to a fact that stands for the
// arriving event. Without it the rule would also fire as events leave.
func (p *program) sliding() {
	p.expire(lifeOf(p.Window.Size))
	p.admit("Arrival")
	p.reportArrival(p.passing("$e")+over(p.Window.Size), get("$e", p.source().key))
}

// last keeps each key's events as facts, and deletes the oldest when there are too
// many. Drools' window:length is one window for all keys.
func (p *program) last() {
	p.expire(lifeOf(brief))
	p.admit("Member", "Arrival")
	p.imports["import accumulate cepbench.drools.Aggregates.Oldest oldest;"] = true
	sizes := p.grouped("$member : Member()", "$member.getKey()",
		[]string{"$count : count()", "$oldest : oldest($member)"}, fmt.Sprintf("$count > %dL", p.Window.Size))
	p.addRule("evict", []string{"salience 1"}, []string{sizes}, []string{"delete($oldest);"})
	p.reportArrival("$member : Member($e : event)", "$member.getKey()")
}

// hopping, and so tumbling, is written with a fact and a timer for each window of
// each key: Drools has only sliding windows.
func (p *program) hopping() {
	size := p.Window.Size
	p.expire(lifeOf(size))
	p.admit("Arrival")
	window := p.holder("Window")
	window.fields = append(window.fields, "closesAt : long", "delay : long", "closed : boolean")
	same, inside := []string{"closesAt == $end"}, []string{"_time < $end", fmt.Sprintf("_time >= $end - %dL", size)}
	if key := p.source().key; key != "" {
		same = slices.Insert(same, 0, "key == $arrival.key")
		inside = slices.Insert(inside, 0, key+" == $window.key")
	}
	ends := p.call("windowEnds", "$event._time", fmt.Sprintf("%dL", size), fmt.Sprintf("%dL", p.Window.Every))
	p.addRule("open", nil,
		[]string{"$arrival : Arrival($event : event)", "$end : Long() from " + ends, pattern("not Window", same...)},
		[]string{"insert(new Window(" + p.held() + ", $end, $end - $event.get_time(), false));"})
	p.addRule("opened", []string{"salience -1"}, []string{"$arrival : Arrival()"}, []string{"delete($arrival);"})
	p.addRule("close", []string{"timer(expr: $delay)"},
		[]string{"$window : Window(closed == false, $delay : delay)"},
		[]string{"modify($window) { setClosed(true) }"})
	functions, s := p.functions()
	p.addRule("report", nil, []string{
		"$window : Window(closed == true, $end : closesAt, $event : event)",
		block("accumulate", p.passing("$e", inside...), strings.Join(functions, ",\n")),
	}, append([]string{"delete($window);"}, p.having(s, p.report(s, "$end", "$window.getKey()"))...))
}

// holder declares a class of facts that each hold an event and its key.
func (p *program) holder(name string) *class {
	c := p.declare(name, nil, "event : "+p.source().name)
	if p.By != "" {
		c.fields = append(c.fields, "key : "+p.keyType())
	}
	return c
}

// held is the arguments with which a holder's constructor starts.
func (p *program) held() string {
	if p.By == "" {
		return "$event"
	}
	return "$event, " + get("$event", p.source().key)
}

// admit writes the rule that gives each passing event a holder of each class.
func (p *program) admit(classes ...string) {
	var then []string
	for _, name := range classes {
		p.holder(name)
		then = append(then, "insert(new "+name+"("+p.held()+"));")
	}
	p.addRule("admit", nil, []string{p.passing("$event")}, then)
}

// reportArrival writes the rule that gives one result for each Arrival, over the
// events that source binds to $e.
func (p *program) reportArrival(source, key string) {
	functions, s := p.functions()
	arrival := "$arrival : Arrival($event : event)"
	if p.By != "" {
		arrival = "$arrival : Arrival(key == $key, $event : event)"
	}
	report := p.report(s, "$event.get_time()", "$arrival.getKey()", "$event.get_seq()")
	p.addRule("report", nil, []string{p.grouped(source, key, functions), arrival},
		append([]string{"delete($arrival);"}, p.having(s, report)...))
}

// grouped accumulates over source, for each key if the rule has one.
func (p *program) grouped(source, key string, functions []string, constraints ...string) string {
	rest := append([]string{strings.Join(functions, ",\n")}, constraints...)
	if p.By == "" {
		return block("accumulate", append([]string{source}, rest...)...)
	}
	return block("groupby", append([]string{source, "$key : " + key}, rest...)...)
}

func block(keyword string, parts ...string) string {
	return keyword + "(\n" + strings.TrimSuffix(indent([]string{strings.Join(parts, ";\n")}), "\n") + ")"
}

// functions returns the accumulate functions over $e that the rule needs, and the
// scope of its outputs. The count is always there, because Drools drops a match
// whose only function gives null.
func (p *program) functions() ([]string, scope) {
	functions := []string{"$count : count()"}
	variables := map[string]string{} // by call
	names := newNamespace("count")
	s := func(e *rule.Expr) string {
		if e.Op == rule.Ref {
			return p.fieldsOf("$event")(e)
		}
		if e.Op == rule.Count {
			return "$count"
		}
		a := aggregates[e.Op]
		call := a.function + "(" + p.value(e.Args[0], p.fieldsOf("$e")) + ")"
		if variables[call] == "" {
			p.imports["import accumulate cepbench.drools.Aggregates."+a.class+" "+a.function+";"] = true
			variables[call] = "$" + names.claim(camel(a.class))
			functions = append(functions, variables[call]+" : "+call)
		}
		return variables[call]
	}
	for _, out := range p.Emit {
		p.value(out.Expr, s)
	}
	if p.Having != nil {
		p.value(p.Having, s)
	}
	return functions, s
}

// having guards the statements. It is not a condition of the rule, which must fire
// either way to delete the fact that triggered it.
func (p *program) having(s scope, then []string) []string {
	if p.Having == nil {
		return then
	}
	return []string{"if (" + p.call("isTrue", p.value(p.Having, s)) + ") {\n" + indent(then) + "}"}
}
