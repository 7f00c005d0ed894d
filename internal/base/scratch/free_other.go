//go:build !linux && !darwin

package scratch

import "os"

func freeBytes(*os.File) (free uint64, known bool) { return 0, false }
