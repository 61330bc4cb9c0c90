package resident

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// mostAllocated is how many bytes a task may allocate in a worker that is used again. This keeps an idle worker small.
// It is also the size from which the package memory tunes the garbage collector, for the rest of the process.
const mostAllocated = 8 << 20

// snapshot is what a task could change in its process, and the next task would inherit.
type snapshot struct {
	// settings describes the environment, the directory, the umask and the open files, with their limit.
	settings  string
	allocated uint64
	err       error
}

// takeSnapshot must not run beside a task, because it sets the umask for a moment.
func takeSnapshot() snapshot {
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	var limit syscall.Rlimit
	limitErr := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	dir, dirErr := syscall.Getwd()
	open, openErr := os.ReadDir("/proc/self/fd")
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return snapshot{
		settings:  fmt.Sprintf("%q %q %o %d %d", os.Environ(), dir, umask, len(open), limit.Cur),
		allocated: memory.TotalAlloc,
		err:       errors.Join(limitErr, dirErr, openErr),
	}
}

// matches reports whether the process is as it was before. If that cannot be told, it is not.
func (s snapshot) matches(before snapshot) bool {
	return before.err == nil && s.err == nil && s.settings == before.settings && s.allocated-before.allocated < mostAllocated
}
