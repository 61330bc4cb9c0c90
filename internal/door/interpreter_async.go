package door

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/async"
	"gopack/internal/module"
	"gopack/internal/wrapper"
)

// startAsync is Ansible's async_wrapper, whose arguments are on the command line.
func startAsync(task wrapper.Wrapper, args []string) module.Result {
	if len(args) < 5 {
		return module.Failure(errors.New("usage: async_wrapper JOB SECONDS MODULE ARGS_FILE [-preserve_tmp]"))
	}
	id, limit, modulePath, argsFile := args[1], args[2], args[3], args[4]
	seconds, err := strconv.ParseInt(limit, 10, 64)
	if err != nil {
		return module.Failure(fmt.Errorf("async must be a whole number of seconds, not %q", limit))
	}
	job := async.Job{ID: id, Seconds: seconds, Booleans: task.Modern}
	// Through its interpreter, since the module's folder may be mounted noexec.
	if interpreter, isScript := strings.CutPrefix(firstLine(modulePath), "#!"); isScript {
		job.Argv = strings.Fields(interpreter)
	}
	job.Argv = append(job.Argv, modulePath)
	if argsFile != "_" {
		job.Argv = append(job.Argv, argsFile)
	}
	if dir := filepath.Dir(modulePath); strings.Contains(filepath.Base(dir), "-tmp-") && !slices.Contains(args[5:], "-preserve_tmp") {
		job.Scratch = dir
	}
	return async.Start(job)
}
