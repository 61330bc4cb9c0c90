package resident

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// WorkerFlag starts the binary as a worker, which waits for its Job on descriptor 3.
const WorkerFlag = "--worker"

// hangUpTimeout is how long a task that nobody waits for has to end by itself.
const hangUpTimeout = 3 * time.Second

// Job is what a worker is to do.
type Job struct {
	// Args are the arguments for this binary. They are not used if Shell is set.
	Args []string `json:"args"`
	// Shell is a command for /bin/sh.
	Shell string `json:"shell"`
	// Env is added to the environment.
	Env map[string]string `json:"env"`
}

// AwaitJob is the start of a worker. It returns the arguments to go on with, unless the job is for a shell.
func AwaitJob() (args []string, err error) {
	pipe := os.NewFile(3, "job")
	var job Job
	if err := errors.Join(json.NewDecoder(pipe).Decode(&job), pipe.Close()); err != nil {
		return nil, err
	}
	for name, text := range job.Env {
		if err := os.Setenv(name, text); err != nil {
			return nil, err
		}
	}
	if job.Shell != "" {
		return nil, syscall.Exec("/bin/sh", []string{"/bin/sh", "-c", job.Shell}, os.Environ())
	}
	return job.Args, nil
}

// worker is a process that was started ahead of its task, so that the task does not wait for the binary to start.
type worker struct {
	pid        int
	job, stdin io.WriteCloser
	// status is set when ended is closed.
	ended  chan struct{}
	status int
}

// startSpare ignores a failure, which takeWorker meets again and reports.
func (s *server) startSpare() { s.spare, _ = s.startWorker() }

func (s *server) startWorker() (*worker, error) {
	jobReader, jobWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer jobReader.Close()
	cmd := exec.Command(s.binary, WorkerFlag)
	cmd.Stdout, cmd.Stderr = stream{s.out, stdoutFrame}, stream{s.out, stderrFrame}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{jobReader}, &syscall.SysProcAttr{Setsid: true}
	// A daemon that the task leaves behind may hold the pipes for ever.
	cmd.WaitDelay = outputTimeout
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, jobWriter.Close())
	}
	w := &worker{pid: cmd.Process.Pid, job: jobWriter, stdin: stdin, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		w.status = shellStatus(cmd.ProcessState)
		close(w.ended)
	}()
	return w, nil
}

// outputTimeout is how long a task's last output may take to pass a slow link.
const outputTimeout = 20 * time.Second

func shellStatus(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// takeWorker gives the job to the spare worker, and starts the next spare.
func (s *server) takeWorker(job Job, input []byte) (w *worker, err error) {
	// The write fails if somebody has killed the spare.
	if w, s.spare = s.spare, nil; w == nil || w.begin(job, input) != nil {
		if w, err = s.startWorker(); err == nil {
			err = w.begin(job, input)
		}
	}
	s.startSpare()
	return w, err
}

func (w *worker) begin(job Job, input []byte) error {
	if err := errors.Join(json.NewEncoder(w.job).Encode(job), w.job.Close()); err != nil {
		return err
	}
	go func() {
		// A task need not read all of its input.
		_, _ = w.stdin.Write(input)
		_ = w.stdin.Close()
	}()
	return nil
}

// hangUp ends a task and its programs as a closed terminal would. The task's journal lets the next run recover.
func (w *worker) hangUp() {
	_ = syscall.Kill(-w.pid, syscall.SIGHUP)
	select {
	case <-w.ended:
	case <-time.After(hangUpTimeout):
		_ = syscall.Kill(w.pid, syscall.SIGKILL)
	}
}

// dismiss ends a worker that never got a job. w may be nil.
func (w *worker) dismiss() {
	if w != nil {
		_ = w.job.Close()
		<-w.ended
	}
}
