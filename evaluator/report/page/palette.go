package page

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"cepbench/evaluator/summary"
)

// A Palette gives each engine the colour of its place in the list. No two places share one.
type Palette []string

// Colour returns the engine's place, and adds it if it is new.
func (p *Palette) Colour(engine string) int {
	*p = summary.AppendNew(*p, engine)
	return slices.Index(*p, engine)
}

// Class is the style class of the engine's colour.
func (p *Palette) Class(engine string) string { return fmt.Sprint("e", p.Colour(engine)) }

// Colours returns the style rules for the engines that the page has used.
func (p *Palette) Colours() template.CSS {
	var light, dark, classes strings.Builder
	for n, c := range colours(len(*p)) {
		fmt.Fprintf(&light, "--e%d: #%06x; ", n, c)
		if n < len(darkColours) {
			fmt.Fprintf(&dark, "--e%d: #%06x; ", n, darkColours[n])
		}
		fmt.Fprintf(&classes, ".e%d { --engine: var(--e%[1]d); } ", n)
	}
	return template.CSS(fmt.Sprintf(":root { %s}\n@media screen and (prefers-color-scheme: dark) { :root:not(.printing) { %s} }\n%s", &light, &dark, &classes))
}

// The first engines' colours, as 0xRRGGBB. Red is kept for what is wrong.
var (
	lightColours = []int{0x1f6fd6, 0xe07b00, 0x0d9488, 0x8e4fd1, 0xc9509b, 0x7c8a12, 0x8a5a3c, 0x22a7d8}
	darkColours  = []int{0x5a9dff, 0xffa13d, 0x2fcbb9, 0xb98aff, 0xf083c6, 0xb8c74a, 0xc4937a, 0x7fd8f7}
)

// colours returns n colours. After the listed ones, each is the candidate that lies furthest
// from all before it. Candidates are readable on both a light and a dark page.
func colours(n int) []int {
	list := slices.Clone(lightColours[:min(n, len(lightColours))])
	if len(list) == n {
		return list
	}
	var candidates []int
	for i := range 1 << 12 {
		r, g, b := i>>8*17, i>>4&15*17, i&15*17
		luma, red := (299*r+587*g+114*b)/1000, r > 2*g && r > 2*b
		if luma > 85 && luma < 165 && !red && max(r, g, b)-min(r, g, b) > 50 {
			candidates = append(candidates, r<<16|g<<8|b)
		}
	}
	nearest := slices.Repeat([]int{math.MaxInt}, len(candidates))
	for seen := 0; len(list) < n; {
		for ; seen < len(list); seen++ {
			for i, c := range candidates {
				nearest[i] = min(nearest[i], distance(c, list[seen]))
			}
		}
		list = append(list, candidates[slices.Index(nearest, slices.Max(nearest))])
	}
	return list
}

// distance is squared, and weighs the channels roughly as the eye does.
func distance(a, b int) int {
	r, g, bl := a>>16-b>>16, a>>8&255-b>>8&255, a&255-b&255
	return 3*r*r + 4*g*g + 2*bl*bl
}
