package rule

import (
	"math"
	"strconv"
	"strings"

	"cepbench/cepws"
)

// A Value is nil for null, or a string, int64, float64 or bool.
type Value any

// ParseValue reads text as docs/contract.md says: text that is empty or does not
// fit the type is null.
func ParseValue(t cepws.FieldType, text string) Value {
	switch t {
	case cepws.Int:
		return orNull(ParseInt(text))
	case cepws.Float:
		return orNull(ParseFloat(text))
	case cepws.Bool:
		return orNull(ParseBool(text))
	}
	return orNull(text, text != "")
}

func orNull[T any](v T, ok bool) Value {
	if !ok {
		return nil
	}
	return v
}

// ParseInt reads an int, and reports whether the text fits.
func ParseInt(text string) (int64, bool) {
	if text == "" { // the usual null, for which strconv would allocate an error
		return 0, false
	}
	v, err := strconv.ParseInt(text, 10, 64)
	return v, err == nil
}

// ParseFloat reads a float, and reports whether the text fits.
func ParseFloat(text string) (float64, bool) {
	// strconv also takes hexadecimal, underscores, Inf and NaN.
	if text == "" || strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, false
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil
}

// ParseBool reads a bool, and reports whether the text fits.
func ParseBool(text string) (value, ok bool) {
	if text == "1" || strings.EqualFold(text, "true") {
		return true, true
	}
	// The length check rejects "falſe", which EqualFold would take for "false".
	return false, text == "0" || len(text) == len("false") && strings.EqualFold(text, "false")
}

// FormatValue writes v so that ParseValue reads it back. Equal values of one type
// have the same text; null is "".
func FormatValue(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return FormatFloat(v)
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

// FormatFloat writes the shortest text that reads back as v, with an exponent only
// for very large and very small numbers. Zero has no sign.
func FormatFloat(v float64) string {
	switch size := math.Abs(v); {
	case size == 0:
		return "0"
	case size < 1e-6 || size >= 1e21:
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
