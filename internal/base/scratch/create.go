package scratch

import "os"

// Create is os.CreateTemp in TMPDIR. If that is not set and the system's folder is in memory,
// as /tmp is on Debian 13 and Fedora, the file goes to /var/tmp if it can.
func Create(pattern string) (*os.File, error) { return create(os.TempDir(), "/var/tmp", pattern) }

func create(usual, onDisk, pattern string) (*os.File, error) {
	if os.Getenv("TMPDIR") == "" && inMemory(usual) {
		if f, err := os.CreateTemp(onDisk, pattern); err == nil {
			return f, nil
		}
	}
	return os.CreateTemp(usual, pattern)
}
