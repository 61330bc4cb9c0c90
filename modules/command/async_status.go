package command

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"gopack/internal/entry/async"
	"gopack/internal/entry/moduleoutput"
	"gopack/internal/module"
	"gopack/internal/option"
)

// AsyncStatus is ansible.builtin.async_status. Ansible also calls it by itself to poll.
var AsyncStatus = &module.Module{
	Name:            "async_status",
	Peers:           []string{"ansible.builtin.async_status"},
	InterpreterOnly: true,
	Summary:         "Report on a task that was started with async",
	Description:     []string{"Once the job has finished, the result is that of its module."},
	Options: option.Table{
		{Name: "jid", Required: true, Doc: "The job's `ansible_job_id`."},
		{Name: "mode", Default: "status", Choices: []string{"cleanup", "status"}, Doc: "`cleanup` removes the job's file. It does not stop the job."},
		{Name: "_async_dir", Type: option.Path, Default: "~/.ansible_async", Doc: "The folder of job files. Ansible sets it."},
	},
	Examples: `
- name: Wait for the job
  ansible.builtin.async_status:
    jid: "{{ job.ansible_job_id }}"
  register: outcome
  until: outcome is finished
  retries: 30
`,
	Returns: []module.Return{
		{Name: "ansible_job_id", Type: option.Str, Doc: "The job's name."},
		{Name: "started", Type: option.Bool, Doc: "Whether the job has started; 1 or 0 before ansible-core 2.19."},
		{Name: "finished", Type: option.Bool, Doc: "Whether the job has finished; 1 or 0 before ansible-core 2.19."},
		{Name: "stdout", Type: option.Str, Doc: "The module's `stdout`, if it has one."},
		{Name: "stderr", Type: option.Str, Doc: "The module's `stderr`, if it has one."},
		{Name: "erased", Type: option.Str, When: "with `mode: cleanup`", Doc: "The file that was removed."},
	},
	Logic: module.Plans(planAsyncStatus),
}

type asyncStatusOptions struct{ JID, Mode, AsyncDir string }

func (o *asyncStatusOptions) Validate() error {
	if o.JID != filepath.Base(o.JID) {
		return fmt.Errorf("jid must be a job's ansible_job_id, not the path %q", o.JID)
	}
	return nil
}

func planAsyncStatus(call *module.Call, options *asyncStatusOptions) (*module.Plan, error) {
	flag := func(set bool) any { return async.Flag(set, call.Core() >= 19) }
	path := filepath.Join(options.AsyncDir, options.JID)
	call.Result["ansible_job_id"] = options.JID
	content, err := os.ReadFile(path)
	if err == nil && options.Mode == "cleanup" {
		call.Result["erased"] = path
		return &module.Plan{Apply: func() error { return os.Remove(path) }}, nil
	}
	recorded, found := moduleoutput.Find(content)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("could not find job")
	} else if err == nil && !found && len(content) > 0 {
		err = fmt.Errorf("the job's file %s holds no result", path)
	}
	if err != nil {
		call.Result["started"], call.Result["finished"] = flag(true), flag(true)
		return nil, err
	}
	// The file has the key `started` only until the module's result replaces it.
	_, running := recorded["started"]
	call.Result["finished"] = flag(found && !running)
	maps.Copy(call.Result, recorded)
	return nil, nil
}
