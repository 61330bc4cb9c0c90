package async

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"gopack/internal/entry/moduleoutput"
	"gopack/internal/module"
)

// Watch reads the job that Start sends, runs it, and records how it ended. It returns the exit status.
func Watch(source io.Reader) int {
	var job Job
	if err := json.NewDecoder(source).Decode(&job); err != nil {
		fmt.Fprintln(os.Stderr, "cannot read the job:", err)
		return 1
	}
	// Ansible's own watcher sets this umask, and the job inherits it.
	syscall.Umask(0o022)
	// If the host shuts down, the job is recorded as stopped. Otherwise it would seem to run for ever.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	result := job.run(ctx)
	if job.TempDir != "" {
		_ = os.RemoveAll(job.TempDir)
	}
	if err := job.record(result); err != nil {
		// The disk may be almost full, so a short result may still fit.
		_ = job.record(module.Failure(fmt.Errorf("the job ended, but its result was lost: %w", err)))
		return 1
	}
	return 0
}

func (j Job) run(stopped context.Context) map[string]any {
	const century = 100 * 365 * 24 * 3600
	// Ansible gives 0 when it gathers facts in parallel, and means no limit.
	ctx, cancel := context.WithTimeout(stopped, time.Duration(min(cmp.Or(j.Seconds, century), century))*time.Second)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, j.Argv[0], j.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(j.Stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 2 * time.Second
	err := cmd.Run()

	if result, found := moduleoutput.Find(stdout.Bytes()); found {
		if _, has := result["stderr"]; !has && stderr.Len() > 0 {
			result["stderr"] = stderr.String()
		}
		return result
	}
	failure := map[string]any{"failed": true, "ansible_job_id": j.ID}
	switch {
	case stopped.Err() != nil:
		failure["msg"] = "The job was stopped by a signal before it finished"
	case ctx.Err() != nil && cmd.Process != nil:
		failure["msg"], failure["child_pid"] = "Timeout exceeded", cmd.Process.Pid
	default:
		failure["msg"] = "The module ended without a result"
		if err != nil {
			failure["msg"] = fmt.Sprintf("%s: %v", failure["msg"], err)
		}
		failure["data"], failure["stderr"] = stdout.String(), stderr.String()
	}
	return failure
}
