package resident

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// maxInput is the most that a task's standard input may hold. It is above the largest module that Ansible can send us.
const maxInput = 256 << 20

// step is one thing to do: a task, or what Ansible does to a temporary folder around one.
type step struct {
	Do    string   `json:"do"`
	Paths []string `json:"paths"`
	// Size is the number of bytes that follow: a file's content, or a task's standard input.
	Size int64 `json:"size"`
	Job
}

// perform returns a task's exit status, or 0 for any other step.
func (s *server) perform(st step, data *stepData) (status int, err error) {
	if st.Do == "run" {
		return s.runTask(st, data)
	}
	for _, path := range st.Paths {
		switch st.Do {
		case "mkdir":
			err = explain("create the temporary folder", makeFolder(path))
		case "put":
			err = explain("upload a file", put(path, data))
		case "chmod":
			err = explain("make a temporary file executable", makeExecutable(path))
		case "remove":
			err = explain("remove a temporary folder", os.RemoveAll(path))
		default:
			err = fmt.Errorf("the step %q is not known", st.Do)
		}
		if err != nil {
			break
		}
	}
	return 0, err
}

func explain(attempt string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s (remote_tmp chooses the place): %w", attempt, err)
}

// makeFolder fails if the folder exists, since another user may have made it.
func makeFolder(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.Mkdir(path, 0o700)
}

func put(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func makeExecutable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, info.Mode()|0o700)
}

func (s *server) runTask(st step, data *stepData) (status int, err error) {
	if st.Size < 0 || st.Size > maxInput {
		return 0, fmt.Errorf("the task's input is over the limit of %d MiB", maxInput>>20)
	}
	// A task must not begin before all of its request is here.
	input := make([]byte, st.Size)
	if _, err := io.ReadFull(data, input); err != nil {
		return 0, err
	}
	if st.Shell == "" && len(st.Env) == 0 {
		if status, served := s.tryShortcut(st.Args, input, data); served || data.err != nil {
			return status, data.err
		}
	}
	task, err := s.takeWorker(st.Job, input)
	if err != nil {
		return 0, fmt.Errorf("cannot start a worker: %w", err)
	}
	select {
	case status := <-task.status:
		s.exiting = append(s.exiting, task)
		return status, nil
	case next := <-s.arrivals:
		task.hangUp()
		data.err = next.interruption()
		return 0, data.err
	}
}

// tryShortcut watches the input meanwhile, since even a read can hang, as on a lost network mount.
func (s *server) tryShortcut(args []string, input []byte, data *stepData) (status int, served bool) {
	ctx, cancel := context.WithCancel(s.host.Context)
	defer cancel()
	statuses := make(chan int, 1)
	go func() {
		defer close(statuses)
		if status, served := s.shortcut(ctx, args, input, stream{s.out, stdoutFrame}, stream{s.out, stderrFrame}); served {
			statuses <- status
		}
	}()
	select {
	case status, served = <-statuses:
	case next := <-s.arrivals:
		data.err = next.interruption()
	}
	return status, served
}

// interruption is the error for whatever arrives while a task runs.
func (a arrival) interruption() error {
	if a.err != nil {
		return a.err
	}
	return errors.New("a frame came while a task was running")
}
