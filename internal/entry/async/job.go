// Package async runs a task in the background and keeps its result where Ansible's async_status looks for it.
package async

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"gopack/internal/host"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
)

// WatchFlag is the argument with which the binary starts itself again as a job's watcher.
const WatchFlag = "--async-watch"

// Job is a module to run in the background.
type Job struct {
	// ID is the controller's name for the job. Start adds a process ID, as Ansible does.
	ID string
	// Seconds is how long the module may run.
	Seconds int64
	Argv    []string
	Stdin   []byte
	// TempDir is optional. It is removed when the job has ended.
	TempDir string
	// Booleans is set for ansible-core 2.19 and later: see Flag.
	Booleans bool
	// File holds the job's state and later its result. Start sets it.
	File string
}

// Flag returns the value for `started` or `finished`. These were 0 and 1 until ansible-core 2.19.
func Flag(set, booleans bool) any {
	switch {
	case booleans:
		return set
	case set:
		return 1
	default:
		return 0
	}
}

// Start hands the job to a watcher process, which goes on after the connection has closed. It returns the task's result.
func Start(h *host.Host, job Job) module.Result {
	job.ID = fmt.Sprintf("%s.%d", job.ID, os.Getpid())
	job.File = filepath.Join(h.ExpandPath(cmp.Or(h.Getenv("ANSIBLE_ASYNC_DIR"), "~/.ansible_async")), job.ID)
	result := module.Result{"started": Flag(true, job.Booleans), "finished": Flag(false, job.Booleans), "ansible_job_id": job.ID}
	if err := os.MkdirAll(filepath.Dir(job.File), 0o777); err != nil {
		return module.Failure(fmt.Errorf("cannot make the folder for async jobs; set ansible_async_dir to another: %w", err))
	}
	if err := job.record(result); err != nil {
		return module.Failure(err)
	}
	if err := job.startWatcher(); err != nil {
		_ = os.Remove(job.File)
		return module.Failure(fmt.Errorf("cannot start the async job: %w", err))
	}
	result["failed"], result["results_file"] = Flag(false, job.Booleans), job.File
	if job.TempDir != "" {
		result["_ansible_suppress_tmpdir_delete"] = true
	}
	return result
}

// record replaces the job's file, which is private since a result may hold secrets.
func (j Job) record(result any) error {
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return safefile.Write(j.File, encoded, 0o600)
}

// startWatcher hands the job over through a pipe, which keeps its arguments out of the process list.
func (j Job) startWatcher() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(j)
	if err != nil {
		return err
	}
	watcher := exec.Command(self, WatchFlag)
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := watcher.StdinPipe()
	if err != nil {
		return err
	}
	if err := watcher.Start(); err != nil {
		return err
	}
	if _, err := pipe.Write(encoded); err != nil {
		return err
	}
	return pipe.Close()
}
