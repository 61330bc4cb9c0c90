package resident

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// hangUpTimeout is how long a task that nobody waits for has to end by itself.
	hangUpTimeout = 3 * time.Second
	// outputTimeout is how long a task's last output may take to pass a slow link.
	outputTimeout = 20 * time.Second
)

// worker is a process that was started ahead of its task, so that the task does not wait for the binary to start.
type worker struct {
	cmd *exec.Cmd
	// pipes holds our end of each of the worker's descriptors.
	pipes pipeEnds
	// status gets the task's exit status when all of its output is sent. That can be before the process has ended.
	status chan int
	ended  chan struct{}
}

type pipeEnds [statusDescriptor + 1]*os.File

func (p *pipeEnds) close() {
	for _, end := range p {
		_ = end.Close()
	}
}

func openPipes() (ours, theirs pipeEnds, err error) {
	for descriptor := 0; descriptor < len(ours) && err == nil; descriptor++ {
		if descriptor == syscall.Stdin || descriptor == jobDescriptor {
			theirs[descriptor], ours[descriptor], err = os.Pipe()
		} else {
			ours[descriptor], theirs[descriptor], err = os.Pipe()
		}
	}
	return ours, theirs, err
}

func (s *server) startWorker() (*worker, error) {
	ours, theirs, err := openPipes()
	defer theirs.close()
	cmd := exec.Command(s.binary, WorkerFlag)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[syscall.Stdin], theirs[syscall.Stdout], theirs[syscall.Stderr]
	cmd.ExtraFiles, cmd.SysProcAttr = theirs[jobDescriptor:], &syscall.SysProcAttr{Setsid: true}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		ours.close()
		return nil, err
	}
	w := &worker{cmd: cmd, pipes: ours, status: make(chan int, 1), ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(w.ended)
	}()
	go w.relay(s.out)
	return w, nil
}

// relay sends the task's output as it comes, and then hands over its exit status.
func (w *worker) relay(out *frameWriter) {
	defer w.pipes.close()
	stdout, stderr := w.pipes[syscall.Stdout], w.pipes[syscall.Stderr]
	var copying sync.WaitGroup
	copying.Go(func() { copyAndClose(stream{out, stdoutFrame}, stdout) })
	copying.Go(func() { copyAndClose(stream{out, stderrFrame}, stderr) })
	status := w.awaitStatus()
	// A daemon that the task leaves behind may hold the pipes for ever.
	deadline := time.Now().Add(outputTimeout)
	_, _ = stdout.SetReadDeadline(deadline), stderr.SetReadDeadline(deadline)
	copying.Wait()
	w.status <- status
}

// copyAndClose closes the pipe so that a task does not block on output that can no longer be sent.
func copyAndClose(to stream, pipe *os.File) {
	_, _ = io.Copy(to, pipe)
	_ = pipe.Close()
}

// awaitStatus takes the worker's word. One that has crashed, or has become a shell or Python, says nothing.
func (w *worker) awaitStatus() int {
	var said [1]byte
	if _, err := w.pipes[statusDescriptor].Read(said[:]); err == nil {
		return int(said[0])
	}
	<-w.ended
	if status := w.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return w.cmd.ProcessState.ExitCode()
}

// startSpare runs between requests, where it takes no time from a task.
// It ignores a failure, which takeWorker meets again and reports.
func (s *server) startSpare() {
	if s.spare == nil {
		s.spare, _ = s.startWorker()
	}
}

// takeWorker gives the job to the spare worker, or to a new one.
func (s *server) takeWorker(job Job, input []byte) (w *worker, err error) {
	// The write fails if somebody has killed the spare.
	if w, s.spare = s.spare, nil; w == nil || w.begin(job, input) != nil {
		if w, err = s.startWorker(); err == nil {
			err = w.begin(job, input)
		}
	}
	return w, err
}

func (w *worker) begin(job Job, input []byte) error {
	pipe, stdin := w.pipes[jobDescriptor], w.pipes[syscall.Stdin]
	if err := json.NewEncoder(pipe).Encode(job); err != nil {
		return err
	}
	_ = pipe.Close()
	go func() {
		// A task need not read all of its input.
		_, _ = stdin.Write(input)
		_ = stdin.Close()
	}()
	return nil
}

// hangUp ends a task and its programs as a closed terminal would. The task's journal lets the next run recover.
func (w *worker) hangUp() {
	_ = syscall.Kill(-w.cmd.Process.Pid, syscall.SIGHUP)
	select {
	case <-w.ended:
	case <-time.After(hangUpTimeout):
		_ = w.cmd.Process.Kill()
	}
}

// dismiss ends a worker that never got a job. w may be nil.
func (w *worker) dismiss() {
	if w != nil {
		_ = w.pipes[jobDescriptor].Close()
		<-w.ended
	}
}
