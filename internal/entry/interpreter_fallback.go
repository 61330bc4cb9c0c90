package entry

import (
	"bytes"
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
}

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

// runModule passes on a task. With warn, the result gets a warning that the Python module ran instead of ours.
func (f fallback) runModule(reason error, warn bool) int {
	var captured bytes.Buffer
	var out io.Writer = os.Stdout
	if warn {
		out = &captured
	}
	status, err := f.run(out)
	if err != nil {
		return Respond(os.Stdout, module.Failure(explain(reason, err)))
	}
	if warn {
		warning := fmt.Sprintf("%v. The Python module ran instead, without gopack's safeguards.", reason)
		_, _ = os.Stdout.Write(withWarning(captured.Bytes(), warning))
	}
	return status
}

func explain(reason, failure error) error {
	sentence := reason.Error()
	if !strings.HasSuffix(sentence, "?") {
		sentence = strings.TrimSuffix(sentence, ".") + "."
	}
	return fmt.Errorf("%s That takes a real Python, but %w. Install one, or keep to what "+
		"docs/reference/served.md in the gopack.core collection lists", sentence, failure)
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

// withWarning adds to the result's warnings. Output that holds no result is left for Ansible to report.
func withWarning(output []byte, warning string) []byte {
	result, found := moduleoutput.Find(output)
	if !found {
		return output
	}
	var warnings []any
	if earlier, has := result["warnings"].(json.RawMessage); has && json.Unmarshal(earlier, &warnings) != nil {
		warnings = []any{earlier}
	}
	result["warnings"] = append(warnings, warning)
	encoded, err := json.Marshal(result)
	if err != nil {
		return output
	}
	return append(encoded, '\n')
}
