package entry

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/python/hostpython"
	"gopack/internal/python/wrapper"
	"gopack/internal/value"
)

// maxWrapper is large enough for the module's code and for the largest arguments, even if every byte is escaped.
const maxWrapper = 2*MaxArguments + 16<<20

// The resident process puts one of these flags, and the interpreter that the task names, before Python's arguments.
const (
	PythonFlag = "--python"
	// WithoutCodeFlag says that the wrapper's Python code was left out, so a task for Python has to be sent again.
	WithoutCodeFlag = "--python-without-code"
)

// IsForPython reports whether the command line is meant for Python. If not, it names one file of JSON for Native.
func IsForPython(args []string) bool {
	if len(args) != 1 || strings.HasPrefix(args[0], "-") || strings.HasSuffix(args[0], ".py") {
		return true
	}
	// A pipe is not read here, because Native would then miss those bytes.
	if info, err := os.Stat(args[0]); err != nil || !info.Mode().IsRegular() {
		return false
	}
	return strings.HasPrefix(firstLine(args[0]), "#!")
}

// IsFromResident reports whether the command line begins with one of those flags.
func IsFromResident(args []string) bool {
	return len(args) > 1 && (args[0] == PythonFlag || args[0] == WithoutCodeFlag)
}

// AtTerminal reports that standard input is a device, and so holds no task.
func AtTerminal() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Interpreter stands in for Python, and args are Python's arguments. The program is in the file that
// they name, or on standard input. It returns the exit status, and whether the process may serve another task.
func Interpreter(registry module.Registry, args []string) (status int, stateless bool) {
	python := fallback{args: args}
	if IsFromResident(args) {
		python = fallback{args: args[2:], named: args[1], lacksCode: args[0] == WithoutCodeFlag}
		args = python.args
	}
	var source []byte
	var err error
	switch {
	case len(args) == 0:
		source, err = io.ReadAll(io.LimitReader(os.Stdin, maxWrapper))
		python.consumed = source
	case strings.HasPrefix(args[0], "-"):
		return python.runProgram(fmt.Errorf("gopack is not Python, and cannot take the option %s", args[0])), false
	default:
		source, err = readStart(args[0], maxWrapper)
	}
	if err != nil {
		return python.runProgram(fmt.Errorf("cannot read the program: %w", err)), false
	}
	task, err := wrapper.Parse(source)
	if err != nil {
		return python.runProgram(fmt.Errorf("gopack cannot run this Python program: %w", err)), false
	}
	prepareProcess(task)
	if task.Name() == "ansible.builtin.async_wrapper" {
		return Respond(os.Stdout, startAsync(task, python)), false
	}
	if len(args) > 1 {
		return python.runProgram(fmt.Errorf("gopack cannot run a module with the argument %s", args[1])), false
	}
	return serve(registry, task, python)
}

func serve(registry module.Registry, task wrapper.Wrapper, python fallback) (status int, stateless bool) {
	request, err := wrappedRequest(registry, task)
	if err != nil {
		return python.runModule(fmt.Errorf("gopack cannot read the arguments of %s: %w", task.Name(), err), false), false
	}
	python.core, python.verbose = request.Core(), request.Verbosity() > 0
	found, asPeer := registry.Find(request.Name)
	if found == nil {
		return python.runModule(fmt.Errorf("gopack does not serve the module %s", request.Name), false), false
	}
	if argv, err := hostpython.Find(python.core, python.named); asPeer && err == nil && fallbackPolicy() != never {
		request.HasFallback, request.Python = true, argv
	}
	h := host.Local(context.Background())
	result, declined := registry.Run(h, request)
	if declined == nil || !asPeer {
		status = Respond(os.Stdout, result)
		// A program that has made a change may have left a daemon in our process group, which a later task's end would kill.
		return status, found.Stateless && status == 0 && (result["changed"] == false || len(h.History()) == 0)
	}
	// The result's message is the reason with its secrets masked.
	return python.runModule(fmt.Errorf("%v", result["msg"]), found.Group != ""), false
}

func wrappedRequest(registry module.Registry, task wrapper.Wrapper) (module.Request, error) {
	request, err := readRequest(bytes.NewReader(task.Params))
	if err != nil {
		return request, err
	}
	// The name comes from the wrapper. _ansible_module_name is only what the playbook wrote, and may mean another module.
	request.Name = task.Name()
	if request.Settings.Get("ignore_unknown_opts") == true {
		if found, _ := registry.Find(request.Name); found != nil {
			request.Arguments = knownArguments(found, request.Arguments)
		}
	}
	// From ansible-core 2.21 the controller says whether it wants `invocation`. With older versions the builtins
	// always return it, because roles read it from a loop's results. The engines' modules do not: their arguments are too large.
	if request.Settings.Get("inject_invocation") == nil {
		request.WithInvocation = strings.HasPrefix(request.Name, "ansible.builtin.")
	}
	return request, nil
}

// knownArguments drops the options that the module does not know. Some action plugins ask for this,
// because they send the same options to several modules.
func knownArguments(m *module.Module, all *value.Dict) *value.Dict {
	known := value.NewDict()
	for name, item := range all.All() {
		if m.Options.Find(name) != nil || slices.Contains(m.Lacks, name) {
			known.Set(name, item)
		}
	}
	return known
}

// prepareProcess does what the wrapper would have done before it ran the module.
func prepareProcess(task wrapper.Wrapper) {
	// After become, the working directory may be one that this user cannot enter.
	if _, err := os.Stat("."); err != nil && os.Chdir(os.Getenv("HOME")) != nil {
		_ = os.Chdir("/")
	}
	var limit syscall.Rlimit
	if task.OpenFiles > 0 && syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		limit.Cur = min(limit.Max, task.OpenFiles)
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}
}

// readStart returns up to limit bytes of a file.
func readStart(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

func firstLine(path string) string {
	start, _ := readStart(path, 1024)
	line, _, _ := strings.Cut(string(start), "\n")
	return line
}
