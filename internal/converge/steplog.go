package converge

import (
	"fmt"
	"os"
	"strings"
)

// stepLogVariable names a file that exists. The runner appends a line to it before each step, undo and clean-up.
// The line shows where a task hangs, and the fault tests take their kill points from it.
const stepLogVariable = "GOPACK_STEP_LOG"

// logStep ignores errors, because a log must not fail a change.
func (r *run) logStep(format string, args ...any) {
	path := r.Host.Getenv(stepLogVariable)
	if path == "" {
		return
	}
	if log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = fmt.Fprintf(log, "%q %s\n", r.title(), strings.TrimSpace(fmt.Sprintf(format, args...)))
		_ = log.Close()
	}
}
