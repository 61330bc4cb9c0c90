package resident

import (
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
	w, statuses, err := s.begin(st.Job, input)
	if err != nil {
		return 0, fmt.Errorf("cannot start a worker: %w", err)
	}
	select {
	case status := <-statuses:
		s.finished = w
		return status, nil
	case next := <-s.arrivals:
		w.hangUp()
		data.err = next.interruption()
		return 0, data.err
	}
}

// begin gives the job to the spare worker, or to a new one.
func (s *server) begin(job Job, input []byte) (w *worker, status <-chan int, err error) {
	s.reclaimWorker()
	w, s.spare = s.spare, nil
	// Go reads some variables, such as TZ, only once in a process.
	if w != nil && (!w.used || len(job.Env) == 0) {
		// This fails if somebody has killed the spare.
		if status, err = w.begin(job, input, s.out); err == nil {
			return w, status, nil
		}
	}
	w.dismiss()
	if w, err = startWorker(s.binary); err == nil {
		status, err = w.begin(job, input, s.out)
	}
	if err != nil {
		w.dismiss()
	}
	return w, status, err
}

// reclaimWorker makes the last task's worker the spare, or waits for its exit. So the next task meets no lock or open
// file of the last.
func (s *server) reclaimWorker() {
	if s.finished != nil && s.finished.offersMore() {
		s.spare = s.finished
	} else {
		s.finished.dismiss()
	}
	s.finished = nil
}

// interruption is the error for whatever arrives while a task runs.
func (a arrival) interruption() error {
	if a.err != nil {
		return a.err
	}
	return errors.New("a frame came while a task was running")
}
