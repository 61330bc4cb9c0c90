package entry

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/entry/async"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/python/wrapper"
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
	result := async.Start(host.Local(context.Background()), job)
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

// asyncCommand is what Ansible asks of async_wrapper on its command line.
type asyncCommand struct {
	id, limit, modulePath string
	argv                  []string
	keepFolder            bool
}

// parseAsyncCommand reads the arguments after the wrapper's own path. They have two forms:
//
//	JOB SECONDS MODULE ARGS_FILE [-preserve_tmp]   up to ansible-core 2.20
//	JOB SECONDS true|false MODULE COMMAND...       later
func parseAsyncCommand(args []string) (asyncCommand, error) {
	hasCommand := len(args) > 2 && (args[2] == "true" || args[2] == "false")
	if len(args) < 4 || hasCommand && len(args) < 5 {
		return asyncCommand{}, fmt.Errorf("async_wrapper was given arguments that gopack does not know: %q", args)
	}
	command := asyncCommand{id: args[0], limit: args[1]}
	if hasCommand {
		command.keepFolder, command.modulePath, command.argv = args[2] == "true", args[3], args[4:]
		return command, nil
	}
	command.modulePath, command.keepFolder = args[2], slices.Contains(args[4:], "-preserve_tmp")
	// The module is run through its interpreter, because its folder may be mounted noexec.
	if interpreter, isScript := strings.CutPrefix(firstLine(command.modulePath), "#!"); isScript {
		command.argv = strings.Fields(interpreter)
	}
	command.argv = append(command.argv, command.modulePath)
	if argsFile := args[3]; argsFile != "_" {
		command.argv = append(command.argv, argsFile)
	}
	return command, nil
}

// startAsync does the work of Ansible's async_wrapper. The first of Python's arguments is the wrapper's path.
func startAsync(task wrapper.Wrapper, python fallback) module.Result {
	command, err := parseAsyncCommand(python.args[min(1, len(python.args)):])
	if err != nil {
		return module.Failure(err)
	}
	job, err := newJob(command.id, command.limit, task.Modern)
	if err != nil {
		return module.Failure(err)
	}
	job.Argv = command.argv
	if named := strings.Fields(python.named); len(named) > 0 && len(job.Argv) > len(named) && slices.Equal(job.Argv[:len(named)], named) {
		job.Argv = slices.Concat([]string{os.Args[0], PythonFlag, python.named}, job.Argv[len(named):])
	}
	if dir := filepath.Dir(command.modulePath); strings.Contains(filepath.Base(dir), "-tmp-") && !command.keepFolder {
		job.TempDir = dir
	}
	return async.Start(host.Local(context.Background()), job)
}
