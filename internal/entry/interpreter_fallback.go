package entry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"gopack/internal/entry/moduleoutput"
	"gopack/internal/module"
	"gopack/internal/python/hostpython"
)

// fallback hands what we were given, untouched, to the host's Python.
type fallback struct {
	args []string
	// consumed is what we have already read from standard input.
	consumed []byte
	core     int
	// named is the interpreter that the task asks for, if the resident process has taken its place.
	named     string
	lacksCode bool
	verbose   bool
}

// fallbackPolicy returns gopack_fallback. Our connections put it in the environment, and the bootstrap beside the binary.
func fallbackPolicy() string {
	self, _ := os.Executable()
	recorded, _ := os.ReadFile(self + ".fallback")
	return cmp.Or(os.Getenv("GOPACK_FALLBACK"), strings.TrimSpace(string(recorded)), allow)
}

// The values of gopack_fallback.
const (
	allow = "allow"
	warn  = "warn"
	never = "never"
)

const auditAdvice = "`ansible-playbook gopack.core.audit -e gopack_audit=PATH` lists all such tasks"

// needsCode is the exit status that asks for the whole wrapper. Nothing has been done then.
const needsCode = 75

// runProgram passes on a program that is not an Ansible task. A failure therefore goes to standard error.
func (f fallback) runProgram(reason error) int {
	status, err := f.run(os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, explain(reason, err))
		return 1
	}
	return status
}

// runModule passes on a task, as far as gopack_fallback allows. The task of an engine always warns.
func (f fallback) runModule(reason error, isEngine bool) int {
	policy := fallbackPolicy()
	if policy == never {
		return Respond(os.Stdout, module.Failure(fmt.Errorf("%s That takes Python, and gopack_fallback is never. %s", sentence(reason), auditAdvice)))
	}
	if policy != allow && policy != warn {
		return Respond(os.Stdout, module.Failure(fmt.Errorf("gopack_fallback must be allow, warn or never, not %q", policy)))
	}
	var warning, note string
	if isEngine {
		warning = sentence(reason) + " The Python module ran instead, without gopack's safeguards."
	} else if policy == warn {
		warning = sentence(reason) + " The Python module ran instead."
	}
	if f.verbose {
		note = sentence(reason) + " The Python module ran instead."
	}
	var captured bytes.Buffer
	var out io.Writer = os.Stdout
	if warning != "" || note != "" {
		out = &captured
	}
	status, err := f.run(out)
	if err != nil {
		return Respond(os.Stdout, module.Failure(explain(reason, err)))
	}
	_, _ = os.Stdout.Write(annotated(captured.Bytes(), warning, note))
	return status
}

func sentence(reason error) string {
	if text := reason.Error(); strings.HasSuffix(text, "?") {
		return text
	}
	return strings.TrimSuffix(reason.Error(), ".") + "."
}

func explain(reason, failure error) error {
	return fmt.Errorf("%s That takes a real Python, but %w. Install one, or keep to what "+
		"docs/reference/served.md in the gopack.core collection lists. %s", sentence(reason), failure, auditAdvice)
}

// run replaces this process with Python. If input must be replayed or output captured, it starts Python as a child instead.
func (f fallback) run(out io.Writer) (status int, err error) {
	argv, err := hostpython.Find(f.core, f.named)
	if err != nil {
		return 0, err
	}
	if f.lacksCode {
		return needsCode, nil
	}
	argv = append(argv, f.args...)
	if f.consumed == nil && out == io.Writer(os.Stdout) {
		return 0, fmt.Errorf("%s cannot be run: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
	}
	python := exec.Command(argv[0], argv[1:]...)
	python.Stdin, python.Stdout, python.Stderr = os.Stdin, out, os.Stderr
	if f.consumed != nil {
		python.Stdin = io.MultiReader(bytes.NewReader(f.consumed), os.Stdin)
	}
	var exit *exec.ExitError
	if err := python.Run(); errors.As(err, &exit) {
		// The code is -1 after a signal.
		return max(exit.ExitCode(), 1), nil
	} else if err != nil {
		return 0, fmt.Errorf("%s cannot be run: %w", argv[0], err)
	}
	return 0, nil
}

// annotated adds a warning and a note to a result, unless they are empty. Output that holds no result is left for Ansible to report.
func annotated(output []byte, warning, note string) []byte {
	result, found := moduleoutput.Find(output)
	if !found {
		return output
	}
	var warnings []any
	if earlier, has := result["warnings"].(json.RawMessage); has && json.Unmarshal(earlier, &warnings) != nil {
		warnings = []any{earlier}
	}
	if warning != "" {
		result["warnings"] = append(warnings, warning)
	}
	if note != "" {
		result["gopack_fell_back"] = note
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		return output
	}
	return append(encoded, '\n')
}
