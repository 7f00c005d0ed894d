package eventfile

import "fmt"

// ParseTime reads one time as a file's time column is read, with a format that is
// one of TimeFormats or "".
func ParseTime(text, format string) (int64, error) {
	b, err := newBuilder("", Options{TimeFormat: format})
	if err != nil {
		return 0, err
	}
	ms, err := b.times.read(text, position{line: 1}, 0)
	rows := []row{{time: ms}}
	if err == nil {
		b.times.settle(rows, func(_ position, format string, args ...any) { err = fmt.Errorf(format, args...) })
	}
	return rows[0].time, err
}
