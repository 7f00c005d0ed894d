package yamlfile

import (
	"fmt"
	"strings"
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

func match(word string, valid []string) (string, bool) {
	word = fold(word)
	for _, v := range valid {
		if fold(v) == word {
			return v, true
		}
	}
	return "", false
}

// Suggest returns the end of an error message about an unknown word. It names the closest valid word
// if one is close, and otherwise lists them all.
func Suggest(word string, valid []string) string {
	if nearest := Nearest(word, valid); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the choices are " + strings.Join(valid, ", ")
}

// Nearest returns the valid word of which word may be a misspelling, or "".
func Nearest(word string, valid []string) string {
	word = fold(word)
	nearest, least := "", min(len(word)/3+1, 3)+1
	for _, v := range valid {
		if f := fold(v); len(word) < len(f)+least {
			if d := editDistance(word, f); d < least {
				nearest, least = v, d
			}
		}
	}
	return nearest
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
