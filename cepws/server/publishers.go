package server

import (
	"container/list"
	"strings"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

const maxPublishers = 10_000

// Publishers remembers the last batch of each of the most recent publishers, so that a retry is not
// applied twice. The zero value is ready to use. It is not safe for concurrent use.
type Publishers struct {
	byName map[string]*list.Element
	recent list.List // of *publisher, the latest first
}

type publisher struct {
	name   string
	batch  int64
	answer contract.Published
}

// Check reports whether the message repeats its publisher's last batch, and if so returns the
// original answer. It refuses a batch older than that.
func (p *Publishers) Check(in *contract.Publish) (answer contract.Published, repeat bool, err error) {
	switch last := p.find(in.Publisher); {
	case last == nil || in.Batch > last.batch:
		return answer, false, nil
	case in.Batch == last.batch:
		return last.answer, true, nil
	default:
		return answer, false, soap.Refuse("Publish: batch %d of publisher %q comes after its batch %d", in.Batch, in.Publisher, last.batch)
	}
}

func (p *Publishers) find(name string) *publisher {
	element := p.byName[name]
	if element == nil {
		return nil
	}
	p.recent.MoveToFront(element)
	return element.Value.(*publisher)
}

// Remember keeps the answer to a message that was applied.
func (p *Publishers) Remember(in *contract.Publish, answer contract.Published) {
	if in.Publisher == "" {
		return
	}
	if known := p.find(in.Publisher); known != nil {
		known.batch, known.answer = in.Batch, answer
		return
	}
	if p.byName == nil {
		p.byName = map[string]*list.Element{}
	}
	if len(p.byName) == maxPublishers {
		delete(p.byName, p.recent.Remove(p.recent.Back()).(*publisher).name)
	}
	name := strings.Clone(in.Publisher) // it is a slice of the whole message
	p.byName[name] = p.recent.PushFront(&publisher{name, in.Batch, answer})
}
