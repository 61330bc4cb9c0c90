// Package entry turns what Ansible hands the binary into a request, and writes the result back.
package entry

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"gopack/internal/module"
	"gopack/internal/value"
)

// MaxArguments is the most bytes of JSON that one task's arguments may take.
const MaxArguments = 64 << 20

var errOversized = fmt.Errorf("they are larger than the limit of %d MiB", MaxArguments>>20)

// Progress is where a long task says what it is doing. Only the resident process's workers have such a place.
var Progress io.Writer

// NewRequest separates a module's own arguments from Ansible's `_ansible_*` settings.
func NewRequest(all *value.Dict) module.Request {
	request := module.Request{Arguments: value.NewDict(), Settings: value.NewDict(), Progress: Progress}
	for key, item := range all.All() {
		if setting, isSetting := strings.CutPrefix(key, "_ansible_"); isSetting {
			request.Settings.Set(setting, item)
		} else {
			request.Arguments.Set(key, item)
		}
	}
	request.Name = request.Setting("module_name")
	request.Check = request.Settings.Get("check_mode") == true
	request.Diff = request.Settings.Get("diff") == true
	request.NoLog = request.Settings.Get("no_log") == true
	request.WithInvocation = request.Settings.Get("inject_invocation") == true
	return request
}

// readRequest reads a JSON object of arguments, bare or under ANSIBLE_MODULE_ARGS.
func readRequest(source io.Reader) (module.Request, error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxArguments+1))
	if err != nil {
		return module.Request{}, err
	}
	if len(data) > MaxArguments {
		return module.Request{}, errOversized
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return module.Request{}, errors.New("they are saved as UTF-16; save them as UTF-8")
	}
	decoded, err := value.FromJSON(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")))
	if err != nil {
		return module.Request{}, fmt.Errorf("they are not valid JSON: %w", err)
	}
	all, isObject := decoded.(*value.Dict)
	if !isObject {
		return module.Request{}, errors.New("they are not a JSON object")
	}
	if inner, wrapped := all.Get("ANSIBLE_MODULE_ARGS").(*value.Dict); wrapped {
		all = inner
	}
	return NewRequest(all), nil
}

// Respond writes the result as one line of JSON and returns the exit status that goes with it.
func Respond(out io.Writer, result module.Result) int {
	write, err := result.Encoder()
	if err != nil {
		return Respond(out, module.Failure(fmt.Errorf("cannot encode the result: %w", err)))
	}
	if write(out) != nil || result["failed"] == true {
		return 1
	}
	return 0
}
