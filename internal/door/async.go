package door

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/async"
	"gopack/internal/module"
	"gopack/internal/wrapper"
)

// ShimAsync is Shim for a task with `async`: the same request, answered in the background.
func ShimAsync(id, limit string, stdin io.Reader) module.Result {
	raw, _ := io.ReadAll(io.LimitReader(stdin, MaxArguments+1))
	request, err := readShimRequest(io.MultiReader(bytes.NewReader(raw), stdin))
	if err != nil {
		return module.Failure(err)
	}
	job, err := newJob(id, limit, request.Core() >= 19)
	if err != nil {
		return module.Failure(err)
	}
	job.Argv, job.Stdin = []string{os.Args[0], "--task"}, raw
	result := async.Start(job)
	// Ansible reports the start of any job as a change.
	result["changed"] = result["failed"] != true
	return result
}

func newJob(id, limit string, booleans bool) (async.Job, error) {
	seconds, err := strconv.ParseInt(limit, 10, 64)
	if err != nil {
		return async.Job{}, fmt.Errorf("async must be a whole number of seconds, not %q", limit)
	}
	return async.Job{ID: id, Seconds: seconds, Booleans: booleans}, nil
}

// startAsync is Ansible's async_wrapper, whose arguments are on the command line.
func startAsync(task wrapper.Wrapper, args []string) module.Result {
	if len(args) < 5 {
		return module.Failure(errors.New("usage: async_wrapper JOB SECONDS MODULE ARGS_FILE [-preserve_tmp]"))
	}
	id, limit, modulePath, argsFile := args[1], args[2], args[3], args[4]
	job, err := newJob(id, limit, task.Modern)
	if err != nil {
		return module.Failure(err)
	}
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
