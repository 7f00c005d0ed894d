package browsertest

import (
	_ "embed"
	"strings"
	"testing"
)

//go:embed read.js
var readView string

// A View is what a page shows.
type View struct {
	FirstScreen string   // the lines that need no scrolling or opening
	Text        string   // with every section open
	Rows        []string // of all tables, with cells joined by |
	Charts      []Chart
	Injected    int      // elements that only a hostile label could have made
	Overflow    []string // the start of the text of whatever is wider than its place
}

// A Chart is one chart as it was drawn.
type Chart struct {
	Title        string
	Inked        bool     // it has pixels in the colour of an engine, a result or a stage
	Ticks        []string // of the horizontal axis
	TicksCollide bool
	Series       []struct {
		Name, Colour string
		Visible      bool       // some pixels have its colour
		Values       []*float64 // of a range, its upper end
		Shapes       []string
	}
}

// Want checks that each text is on the page, or in a table's row.
func (v View) Want(t testing.TB, texts ...string) View {
	t.Helper()
	Contains(t, "the page", v.Text+"\n"+strings.Join(v.Rows, "\n"), texts...)
	return v
}

// WantFirst checks that each text is on the first screen.
func (v View) WantFirst(t testing.TB, texts ...string) View {
	t.Helper()
	Contains(t, "the first screen", v.FirstScreen, texts...)
	return v
}

// WantNone checks that none of the texts is on the page.
func (v View) WantNone(t testing.TB, texts ...string) View {
	t.Helper()
	for _, text := range texts {
		if all := v.Text + "\n" + strings.Join(v.Rows, "\n"); strings.Contains(all, text) {
			t.Errorf("the page has %q:\n%s", text, all)
		}
	}
	return v
}

// Contains checks that all has each text. what names it in a failure.
func Contains(t testing.TB, what, all string, texts ...string) {
	t.Helper()
	var lacking []string
	for _, text := range texts {
		if !strings.Contains(all, text) {
			lacking = append(lacking, text)
		}
	}
	if lacking != nil {
		t.Errorf("%s lacks %q:\n%s", what, lacking, all)
	}
}

// Chart returns the first chart with that title.
func (v View) Chart(t testing.TB, title string) Chart {
	t.Helper()
	for _, c := range v.Charts {
		if c.Title == title {
			return c
		}
	}
	t.Fatalf("no chart is called %q", title)
	return Chart{}
}
