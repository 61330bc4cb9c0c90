package resident

import (
	"encoding/json"
	"errors"
	"io"
	"net"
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
	// control is our end of the worker's controlDescriptor.
	control *net.UnixConn
	// used reports that the worker has had a job.
	used  bool
	ended chan struct{}
}

func startWorker(binary string) (*worker, error) {
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	cmd := exec.Command(binary, WorkerFlag)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, control.Close())
	}
	w := &worker{cmd: cmd, control: control, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(w.ended)
	}()
	return w, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// The lock keeps a program that starts meanwhile from inheriting the sockets.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	file, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer func() { _ = file.Close() }()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// pipeEnds holds one end of the pipe for each standard stream.
type pipeEnds [len(streams{})]*os.File

func (p *pipeEnds) close() {
	for _, end := range p {
		_ = end.Close()
	}
}

func openPipes() (ours, theirs pipeEnds, err error) {
	theirs[syscall.Stdin], ours[syscall.Stdin], err = os.Pipe()
	for descriptor := syscall.Stdout; descriptor < len(ours) && err == nil; descriptor++ {
		ours[descriptor], theirs[descriptor], err = os.Pipe()
	}
	return ours, theirs, err
}

// begin gives the worker a job. The channel gets the task's exit status when all of its output is sent.
func (w *worker) begin(job Job, input []byte, out *frameWriter) (<-chan int, error) {
	// Each task gets new pipes, so that a daemon that one leaves behind cannot write into the next one's output.
	ours, theirs, err := openPipes()
	defer theirs.close()
	if err == nil {
		err = w.send(job, theirs)
	}
	if err != nil {
		ours.close()
		return nil, err
	}
	w.used = true
	go func() {
		// A task need not read all of its input.
		_, _ = ours[syscall.Stdin].Write(input)
		_ = ours[syscall.Stdin].Close()
	}()
	status := make(chan int, 1)
	go func() { status <- w.relay(ours, out) }()
	return status, nil
}

func (w *worker) send(job Job, pipes pipeEnds) error {
	encoded, err := json.Marshal(job)
	if err != nil {
		return err
	}
	var given streams
	for i, pipe := range pipes {
		given[i] = int(pipe.Fd())
	}
	if _, _, err := w.control.WriteMsgUnix([]byte{0}, syscall.UnixRights(given[:]...), nil); err != nil {
		return err
	}
	_, err = w.control.Write(encoded)
	return err
}

// relay sends the task's output as it comes, and then returns its exit status.
func (w *worker) relay(pipes pipeEnds, out *frameWriter) int {
	defer pipes.close()
	stdout, stderr := pipes[syscall.Stdout], pipes[syscall.Stderr]
	var copying sync.WaitGroup
	copying.Go(func() { copyAndClose(stream{out, stdoutFrame}, stdout) })
	copying.Go(func() { copyAndClose(stream{out, stderrFrame}, stderr) })
	status := w.awaitStatus()
	// A daemon that the task leaves behind may hold the pipes for ever.
	deadline := time.Now().Add(outputTimeout)
	_, _ = stdout.SetReadDeadline(deadline), stderr.SetReadDeadline(deadline)
	copying.Wait()
	return status
}

// copyAndClose closes the pipe so that a task does not block on output that can no longer be sent.
func copyAndClose(to stream, pipe *os.File) {
	_, _ = io.Copy(to, pipe)
	_ = pipe.Close()
}

// awaitStatus takes the worker's word. One that has crashed, or has become a shell or Python, says nothing.
func (w *worker) awaitStatus() int {
	var said [1]byte
	if _, err := w.control.Read(said[:]); err == nil {
		return int(said[0])
	}
	<-w.ended
	if status := w.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return w.cmd.ProcessState.ExitCode()
}

// offersMore waits until a worker whose task is over says that it can take another, or exits.
func (w *worker) offersMore() bool {
	_, err := w.control.Read(make([]byte, 1))
	return err == nil
}

// hangUp ends a task and its programs as a closed terminal would. The task's journal lets the next run recover.
func (w *worker) hangUp() {
	_ = syscall.Kill(-w.cmd.Process.Pid, syscall.SIGHUP)
	if !w.endsWithin(hangUpTimeout) {
		_ = w.cmd.Process.Kill()
		// This wait has a limit too, because SIGKILL does not end a process that hangs in the kernel.
		w.endsWithin(hangUpTimeout)
	}
}

func (w *worker) endsWithin(timeout time.Duration) bool {
	select {
	case <-w.ended:
		return true
	case <-time.After(timeout):
		return false
	}
}

// dismiss ends a worker that has no task, and waits for its exit. w may be nil.
func (w *worker) dismiss() {
	if w != nil {
		_ = w.control.Close()
		<-w.ended
	}
}
