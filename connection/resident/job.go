package resident

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// WorkerFlag starts the binary as a worker.
const WorkerFlag = "--worker"

// controlDescriptor is a worker's socket to the resident process. For each task it brings one byte with the three
// standard streams attached, and then the Job. The worker answers with a byte for the exit status. After that it
// sends one more byte if it can take another task, and otherwise it exits.
const controlDescriptor = 3

// streams are a task's standard input, output and error output.
type streams [3]int

// Job is what a worker is to do.
type Job struct {
	// Args are the arguments for this binary. They are not used if Shell is set.
	Args []string `json:"args"`
	// Shell is a command for /bin/sh.
	Shell string `json:"shell"`
	// Env is added to the environment.
	Env map[string]string `json:"env"`
}

// Task runs the binary's arguments. It is stateless if it has kept nothing in the process that a later task could notice.
type Task func(args []string) (status int, stateless bool)

// Work is all that a worker does. It serves jobs until one may have left something behind in the process, or until
// the resident process has no more. It returns the status to exit with.
func Work(task Task) (status int, err error) {
	syscall.CloseOnExec(controlDescriptor)
	control := os.NewFile(controlDescriptor, "control")
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	before := takeSnapshot()
	for {
		job, err := receiveJob(control)
		if errors.Is(err, io.EOF) {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
		status, stateless, err := job.run(task)
		if err != nil {
			return 0, err
		}
		// Ending this process takes the kernel longer than a quick task takes, so the answer does not wait for the exit.
		_, err = control.Write([]byte{byte(status)})
		if errors.Join(err, streams{null, null, null}.install()) != nil || !stateless {
			return status, nil
		}
		after := takeSnapshot()
		if !after.matches(before) {
			return status, nil
		}
		before = after
		if _, err := control.Write([]byte{0}); err != nil {
			return 0, err
		}
	}
}

// receiveJob waits for a job, and makes its streams those of this process.
func receiveJob(control *os.File) (job Job, err error) {
	given, err := receiveStreams()
	if err != nil {
		return job, err
	}
	err = given.install()
	for _, descriptor := range given {
		err = errors.Join(err, syscall.Close(descriptor))
	}
	return job, errors.Join(err, json.NewDecoder(control).Decode(&job))
}

func receiveStreams() (given streams, err error) {
	attached := make([]byte, len(syscall.UnixRights(given[:]...)))
	var count, size int
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		count, size, _, _, err = syscall.Recvmsg(controlDescriptor, make([]byte, 1), attached, 0)
	}
	if err != nil {
		return given, err
	}
	if count == 0 {
		return given, io.EOF
	}
	var descriptors []int
	messages, err := syscall.ParseSocketControlMessage(attached[:size])
	if len(messages) == 1 {
		descriptors, err = syscall.ParseUnixRights(&messages[0])
	}
	if copy(given[:], descriptors) != len(given) {
		return given, errors.Join(fmt.Errorf("a job came with %d of its streams", len(descriptors)), err)
	}
	return given, nil
}

func (s streams) install() (err error) {
	for target, descriptor := range s {
		err = errors.Join(err, unix.Dup2(descriptor, target))
	}
	return err
}

func (job Job) run(task Task) (status int, stateless bool, err error) {
	for name, text := range job.Env {
		if err := os.Setenv(name, text); err != nil {
			return 0, false, err
		}
	}
	if job.Shell != "" {
		return 0, false, syscall.Exec("/bin/sh", []string{"/bin/sh", "-c", job.Shell}, os.Environ())
	}
	status, stateless = task(job.Args)
	return status, stateless, nil
}
