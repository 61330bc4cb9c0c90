// Package resident is the process that stays on a host for a whole run: `gopack --resident`.
//
// It reads requests from standard input and answers them on standard output, one after the other. Each task runs in a
// worker process, so a crash ends only that task. A worker gets another task only if the last has left it as it was.
// When standard input ends, the task at hand is ended, and so is this process.
package resident

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"gopack/internal/host"
)

// Banner comes before the first frame. It parts the frames from whatever a login printed.
const Banner = "\ngopack-resident 1\n"

// stallTimeout is how long the rest of a request may take to arrive, frame by frame.
const stallTimeout = 2 * time.Minute

// greeting is the first frame.
type greeting struct {
	// Homes holds what a shell would make of ~ and of ~NAME, for our own user.
	Homes map[string]string `json:"homes"`
}

// request is a list of steps, which run in order until one fails. The data of each step follows in data frames.
type request struct {
	Steps []step `json:"steps"`
	// Quiet asks for no result. It is for cleaning up, and a failure is reported with the next result.
	Quiet bool `json:"quiet"`
}

// result is the last frame of an answer.
type result struct {
	Status int `json:"status"`
	// Error says why a step failed. The later steps did not run.
	Error string `json:"error,omitempty"`
	// Fatal says why the channel is being closed.
	Fatal string `json:"fatal,omitempty"`
	// Outdated reports that a new login could differ from ours, so the controller should log in again.
	Outdated bool `json:"outdated,omitempty"`
	// Refused reports that nothing ran, because our login was outdated already.
	Refused bool   `json:"refused,omitempty"`
	Warning string `json:"warning,omitempty"`
}

// arrival is a frame, or the reason why no more will come.
type arrival struct {
	frame
	err error
}

type server struct {
	host *host.Host
	// binary is the path from which workers are started.
	binary   string
	arrivals chan arrival
	out      *frameWriter
	login    string
	spare    *worker
	// finished is the worker whose task is just over. It will either exit or offer to take another.
	finished *worker
	warning  string
}

// Serve answers requests until the input ends or a signal arrives on stop.
func Serve(h *host.Host, binary string, in io.Reader, out io.Writer, stop <-chan os.Signal) error {
	if runtime.GOOS != "linux" {
		return errors.New("the host is not Linux")
	}
	s := &server{host: h, binary: binary, arrivals: make(chan arrival), out: &frameWriter{out: out}}
	s.login = s.describeLogin()
	if _, err := io.WriteString(out, Banner); err != nil {
		return err
	}
	if err := s.send(greetingFrame, s.greeting()); err != nil {
		return err
	}
	go s.receive(bufio.NewReaderSize(in, 64<<10))
	go func() { s.arrivals <- arrival{err: fmt.Errorf("it got the signal %q", <-stop)} }()
	defer func() { s.spare.dismiss() }()
	for {
		if s.spare == nil {
			// Between requests this takes no time from a task. The next task meets any failure again, and reports it.
			s.spare, _ = startWorker(s.binary)
		}
		err := s.answer()
		s.reclaimWorker()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errors.Join(err, s.send(resultFrame, result{Fatal: err.Error()}))
		}
	}
}

func (s *server) greeting() greeting {
	homes := map[string]string{}
	if home := s.host.Getenv("HOME"); home != "" {
		homes["~"] = home
	}
	if user, err := s.host.UserByID(s.host.UID); err == nil {
		homes["~"+user.Name] = user.Home
	}
	return greeting{Homes: homes}
}

// receive runs beside the tasks, so that the end of the input is noticed during one.
func (s *server) receive(in io.Reader) {
	for {
		next, err := readFrame(in)
		if s.arrivals <- (arrival{next, err}); err != nil {
			return
		}
	}
}

func (s *server) send(kind byte, message any) error {
	encoded, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return s.out.write(kind, encoded)
}

func (a arrival) payloadOf(kind byte) ([]byte, error) {
	if a.err == nil && a.kind != kind {
		return nil, fmt.Errorf("a frame of the kind %q came in place of %q", a.kind, kind)
	}
	return a.payload, a.err
}

// answer serves one request. An error ends the channel.
func (s *server) answer() error {
	payload, err := (<-s.arrivals).payloadOf(requestFrame)
	if err != nil {
		return err
	}
	var asked request
	if err := json.Unmarshal(payload, &asked); err != nil {
		return fmt.Errorf("cannot read a request: %w", err)
	}
	outcome := result{Refused: !asked.Quiet && s.describeLogin() != s.login}
	for _, step := range asked.Steps {
		data := &stepData{arrivals: s.arrivals, left: step.Size}
		if !outcome.Refused && outcome.Error == "" {
			var failure error
			if outcome.Status, failure = s.perform(step, data); failure != nil {
				outcome.Error = failure.Error()
			}
		}
		// The data of a step that failed or did not run is still on its way.
		if _, err := io.Copy(io.Discard, data); err != nil || data.err != nil {
			return data.err
		}
	}
	if asked.Quiet {
		s.warning = strings.TrimSpace(s.warning + " " + outcome.Error)
		return nil
	}
	// Only a worker changes anything outside a temporary folder.
	outcome.Outdated = s.finished != nil && s.describeLogin() != s.login
	outcome.Warning, s.warning = s.warning, ""
	return s.send(resultFrame, outcome)
}

// stepData reads the data of one step from its frames.
type stepData struct {
	arrivals <-chan arrival
	// left counts the bytes that have not arrived yet, and unread holds those that have.
	left   int64
	unread []byte
	// err, once it is set, ends the channel.
	err error
}

func (d *stepData) Read(buffer []byte) (int, error) {
	for len(d.unread) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		if d.left <= 0 {
			return 0, io.EOF
		}
		d.unread, d.err = d.next()
		d.left -= int64(len(d.unread))
	}
	count := copy(buffer, d.unread)
	d.unread = d.unread[count:]
	return count, nil
}

func (d *stepData) next() ([]byte, error) {
	select {
	case next := <-d.arrivals:
		payload, err := next.payloadOf(dataFrame)
		if errors.Is(err, io.EOF) {
			return nil, errors.New("a request is cut short")
		}
		if int64(len(payload)) > d.left {
			return nil, errors.New("a request has more data than it announced")
		}
		return payload, err
	case <-time.After(stallTimeout):
		return nil, fmt.Errorf("the rest of a request did not arrive in %s", stallTimeout)
	}
}
