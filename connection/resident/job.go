package resident

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"syscall"
)

// WorkerFlag starts the binary as a worker.
const WorkerFlag = "--worker"

// Besides its standard streams, a worker has a pipe that brings its Job, and one that takes its exit status.
const (
	jobDescriptor    = 3
	statusDescriptor = 4
)

// Job is what a worker is to do.
type Job struct {
	// Args are the arguments for this binary. They are not used if Shell is set.
	Args []string `json:"args"`
	// Shell is a command for /bin/sh.
	Shell string `json:"shell"`
	// Env is added to the environment.
	Env map[string]string `json:"env"`
}

// Work is all that a worker does. It waits for its job, and gives the arguments to run unless the job is for a shell.
// It returns the status to exit with.
func Work(run func(args []string) int) (status int, err error) {
	syscall.CloseOnExec(statusDescriptor)
	pipe := os.NewFile(jobDescriptor, "job")
	var job Job
	if err := errors.Join(json.NewDecoder(pipe).Decode(&job), pipe.Close()); errors.Is(err, io.EOF) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	for name, text := range job.Env {
		if err := os.Setenv(name, text); err != nil {
			return 0, err
		}
	}
	if job.Shell != "" {
		return 0, syscall.Exec("/bin/sh", []string{"/bin/sh", "-c", job.Shell}, os.Environ())
	}
	status = run(job.Args)
	// Ending this process takes the kernel longer than a quick task takes, so the answer does not wait for the exit.
	// If one of these fails, it does wait.
	_, _ = syscall.Write(statusDescriptor, []byte{byte(status)})
	_, _ = os.Stdout.Close(), os.Stderr.Close()
	return status, nil
}
