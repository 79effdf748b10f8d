package proc

import (
	"os"
	"runtime"
)

// SupervisorArg is the first argument with which acpd starts itself as a
// supervisor. It looks like a flag so that a binary that forgot to call
// [Supervise], such as a test's, refuses it instead of running again.
const SupervisorArg = "--supervise"

// Self returns a path by which this process can start its own binary. On
// Linux that works even after an upgrade has replaced or removed the file.
func Self() string {
	const running = "/proc/self/exe"
	if runtime.GOOS == "linux" {
		if _, err := os.Stat(running); err == nil {
			return running
		}
	}
	if path, err := os.Executable(); err == nil {
		return path
	}
	return os.Args[0]
}
