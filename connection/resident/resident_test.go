package resident

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gopack/internal/host/hosttest"
)

// The test binary is its own worker. With the arguments STATUS FILE, it prints its id, and exits only when FILE exists.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == WorkerFlag {
		var awaited string
		status, _ := Work(func(args []string) int {
			fmt.Print(os.Getpid())
			status, _ := strconv.Atoi(args[0])
			awaited = args[1]
			return status
		})
		for range 60_000 {
			if _, err := os.Stat(awaited); awaited == "" || err == nil {
				break
			}
			time.Sleep(time.Millisecond)
		}
		os.Exit(status)
	}
	os.Exit(m.Run())
}

// shortcut serves the argument `echo`, and hangs on the argument `hang`.
func shortcut(ctx context.Context, args []string, stdin []byte, stdout, _ io.Writer) (status int, served bool) {
	switch args[0] {
	case "echo":
		_, _ = stdout.Write(bytes.Repeat(stdin, maxPayload))
		return 1, true
	case "hang":
		fmt.Fprint(stdout, "begun")
		<-ctx.Done()
	}
	return 0, false
}

// controller is the other end of a resident process that runs within the test.
type controller struct {
	*hosttest.Host
	t     *testing.T
	input *io.PipeWriter
	out   *frameWriter
	in    *bufio.Reader
	ended chan error
}

func connect(t *testing.T) *controller {
	requests, input := io.Pipe()
	answers, output := io.Pipe()
	c := &controller{Host: hosttest.New(t), t: t, input: input, out: &frameWriter{out: input}, in: bufio.NewReader(answers), ended: make(chan error, 1)}
	go func() { c.ended <- Serve(c.Host.Host, os.Args[0], shortcut, requests, output, nil) }()
	t.Cleanup(func() { _ = errors.Join(input.Close(), answers.Close()) })
	_, _ = c.in.Discard(len(Banner))
	if first, err := readFrame(c.in); err != nil || !strings.Contains(string(first.payload), `"~root":"`+c.Path("/root")) {
		t.Fatalf("the greeting is %q: %v", first.payload, err)
	}
	return c
}

func (c *controller) send(asked request, data ...string) {
	encoded, _ := json.Marshal(asked)
	_ = c.out.write(requestFrame, encoded)
	for _, piece := range data {
		_ = c.out.write(dataFrame, []byte(piece))
	}
}

func (c *controller) receive() (outcome result, stdout string) {
	c.t.Helper()
	for {
		next, err := readFrame(c.in)
		if err == nil && next.kind == resultFrame {
			err = json.Unmarshal(next.payload, &outcome)
		}
		if err != nil {
			c.t.Fatal(err)
		}
		switch next.kind {
		case resultFrame:
			return outcome, stdout
		case stdoutFrame:
			stdout += string(next.payload)
		}
	}
}

func shell(command string) step { return step{Do: "run", Job: Job{Shell: command}} }

func (c *controller) run(steps ...step) (result, string) {
	c.t.Helper()
	c.send(request{Steps: steps})
	return c.receive()
}

func TestAnUploadAndItsTaskTakeOneRequest(t *testing.T) {
	c := connect(t)
	folder := c.Path("/tmp/a/b")
	task := step{Do: "run", Size: 2, Job: Job{Shell: folder + "/x", Env: map[string]string{"WORD": "it's"}}}
	c.send(request{Steps: []step{
		{Do: "mkdir", Paths: []string{folder}}, {Do: "put", Paths: []string{folder + "/x"}, Size: 23}, {Do: "chmod", Paths: []string{folder + "/x"}}, task,
	}}, "echo $WORD;", " cat; exit 3", "in")
	if outcome, stdout := c.receive(); outcome != (result{Status: 3}) || stdout != "it's\nin" {
		t.Errorf("got %+v and %q", outcome, stdout)
	}
	c.send(request{Quiet: true, Steps: []step{{Do: "remove", Paths: []string{folder}}}})
	if _, stdout := c.run(shell("ls " + c.Path("/tmp/a"))); stdout != "" {
		t.Errorf("left: %s", stdout)
	}
}

func TestAFailedStepStopsItsTask(t *testing.T) {
	c := connect(t)
	c.send(request{Steps: []step{{Do: "put", Paths: []string{c.Path("/none/x")}, Size: 3}, shell("echo ran")}}, "abc")
	if outcome, stdout := c.receive(); !strings.Contains(outcome.Error, "/none/x") || stdout != "" {
		t.Errorf("got %+v and %q", outcome, stdout)
	}
	c.send(request{Quiet: true, Steps: []step{{Do: "mkdir", Paths: []string{c.Path("/tmp")}}}})
	if outcome, stdout := c.run(shell("echo ran")); !strings.Contains(outcome.Warning, "exists") || stdout != "ran\n" {
		t.Errorf("got %+v and %q", outcome, stdout)
	}
}

func TestTasksShareNothingAndACrashEndsOne(t *testing.T) {
	c := connect(t)
	look := shell("echo $LEFT; umask; pwd; ls /proc/self/fd")
	_, before := c.run(look)
	crash := step{Do: "run", Job: Job{Shell: "umask 0; cd /; exec 7</dev/null; kill -9 $$", Env: map[string]string{"LEFT": "over"}}}
	if outcome, _ := c.run(crash); outcome.Status != 137 {
		t.Errorf("got %+v", outcome)
	}
	if _, after := c.run(look); after != before || before == "" {
		t.Errorf("%q became %q", before, after)
	}
}

func TestAnAnswerDoesNotWaitForTheWorkersExitButTheNextTaskDoes(t *testing.T) {
	c := connect(t)
	awaited := c.Path("/tmp/exit")
	outcome, printed := c.run(step{Do: "run", Job: Job{Args: []string{"75", awaited}}})
	pid, err := strconv.Atoi(printed)
	if err != nil || outcome.Status != 75 || syscall.Kill(pid, 0) != nil {
		t.Fatalf("got %+v and %q", outcome, printed)
	}
	c.send(request{Steps: []step{shell("kill -0 " + printed + " || echo gone")}})
	time.AfterFunc(100*time.Millisecond, func() { _ = os.WriteFile(awaited, nil, 0o600) })
	if _, stdout := c.receive(); stdout != "gone\n" {
		t.Error("the next task began beside the former worker")
	}
}

func TestATaskGetsItsStandardStreamsAndNoOtherDescriptor(t *testing.T) {
	c := connect(t)
	if _, stdout := c.run(shell("for n in 0 1 2 3 4 5; do test -e /proc/$$/fd/$n && echo $n; done")); stdout != "0\n1\n2\n" {
		t.Errorf("got %q", stdout)
	}
}

func TestOnlyATaskWithNoEnvironmentTakesTheShortcut(t *testing.T) {
	c := connect(t)
	task := step{Do: "run", Size: 2, Job: Job{Args: []string{"echo", ""}}}
	c.send(request{Steps: []step{task}}, "ab")
	if outcome, stdout := c.receive(); outcome.Status != 1 || stdout != strings.Repeat("ab", maxPayload) {
		t.Errorf("got %+v and %d bytes", outcome, len(stdout))
	}
	task.Env = map[string]string{"HOME": "/"}
	c.send(request{Steps: []step{task}}, "ab")
	_, stdout := c.receive()
	if pid, err := strconv.Atoi(stdout); err != nil || pid == os.Getpid() {
		t.Errorf("no worker ran it: %.20q", stdout)
	}
}

func TestTheEndOfTheInputEndsAShortcutThatHangs(t *testing.T) {
	c := connect(t)
	c.send(request{Steps: []step{{Do: "run", Job: Job{Args: []string{"hang"}}}}})
	_, err := readFrame(c.in)
	if err := errors.Join(err, c.input.Close(), <-c.ended); err != nil {
		t.Error(err)
	}
}

func TestAChangeToTheLoginIsNoticed(t *testing.T) {
	for _, path := range []string{"/etc/group", "/etc/sudoers.d/app", "/etc/security/limits.d/app.conf", "/root/.profile"} {
		c := connect(t)
		if outcome, _ := c.run(shell("mkdir -p $(dirname " + c.Path(path) + "); echo more >>" + c.Path(path))); !outcome.Outdated || outcome.Refused {
			t.Errorf("%s: got %+v", path, outcome)
		}
		if outcome, stdout := c.run(shell("echo ran")); !outcome.Refused || stdout != "" {
			t.Errorf("%s: then got %+v and %q", path, outcome, stdout)
		}
	}
}

func TestTheEndOfTheInputEndsTheTask(t *testing.T) {
	c := connect(t)
	c.send(request{Steps: []step{shell("echo $$; exec sleep 600")}})
	printed, _ := readFrame(c.in)
	pid, err := strconv.Atoi(strings.TrimSpace(string(printed.payload)))
	if err := errors.Join(err, c.input.Close(), <-c.ended); err != nil || !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		t.Errorf("the task %d is still there: %v", pid, err)
	}
}

func encoded(kind byte, payload string) []byte {
	var buffer bytes.Buffer
	_ = (&frameWriter{out: &buffer}).write(kind, []byte(payload))
	return buffer.Bytes()
}

func TestBadInputEndsTheChannelAndRunsNothing(t *testing.T) {
	task := encoded(requestFrame, `{"steps": [{"do": "run", "size": 4, "shell": "echo ran"}]}`)
	oversized := binary.BigEndian.AppendUint32([]byte{requestFrame}, maxPayload+1)
	oversized = append(oversized, 0, 0, 0, 0)
	oversized = binary.BigEndian.AppendUint32(oversized, crc32.ChecksumIEEE(oversized))
	for want, input := range map[string][]byte{
		"damaged":               bytes.Replace(task, []byte("echo"), []byte("ecco"), 1),
		"a frame is damaged":    []byte("Welcome to the host!\n"),
		"a frame is cut":        task[:20],
		"a request is cut":      append(task[:len(task):len(task)], encoded(dataFrame, "ab")...),
		"more data":             append(task[:len(task):len(task)], encoded(dataFrame, "abcde")...),
		"over the limit":        oversized,
		"in place of":           encoded(dataFrame, "ab"),
		"cannot read a request": encoded(requestFrame, "["),
	} {
		c := connect(t)
		go func() {
			_, _ = c.input.Write(input)
			_ = c.input.Close()
		}()
		if outcome, stdout := c.receive(); !strings.Contains(outcome.Fatal, want) || stdout != "" {
			t.Errorf("wanted %q, got %+v and %q", want, outcome, stdout)
		}
		select {
		case err := <-c.ended:
			if err == nil {
				t.Errorf("%s: the process ended as if all were well", want)
			}
		case <-time.After(time.Minute):
			t.Errorf("%s: the process goes on", want)
		}
	}
}

// Whatever is read as a frame must be just what writing that frame gives.
func FuzzReadFrame(f *testing.F) {
	whole := encoded(requestFrame, `{"steps": []}`)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x10
		f.Add(flipped)
		f.Add(whole[:i+1])
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		read, err := readFrame(bytes.NewReader(input))
		if err == nil && !bytes.HasPrefix(input, encoded(read.kind, string(read.payload))) {
			t.Errorf("%q was read as %+v", input, read)
		}
		if errors.Is(err, io.EOF) && len(input) > 0 {
			t.Errorf("%q was taken for a clean end", input)
		}
	})
}
