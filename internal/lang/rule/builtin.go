package rule

import "embed"

//go:embed builtin/*.yaml
var builtins embed.FS

// Builtin returns a new copy of the built-in rule of that name, if there is one.
func Builtin(name string) (*Rule, bool) {
	path := "builtin/" + name + ".yaml"
	data, err := builtins.ReadFile(path)
	if err != nil {
		return nil, false
	}
	rules, err := Parse(path, data)
	if err != nil {
		panic(err) // the file is part of the program
	}
	return rules[0], true
}
