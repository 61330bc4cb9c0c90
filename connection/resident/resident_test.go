package resident

import (
	"bufio"
	"bytes"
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

// deeds are what a task can do to its worker. A worker must not be used again after any of them.
var deeds = map[string]func(){
	"environment": func() { _ = os.Setenv("LEFT", "over") },
	"directory":   func() { _ = os.Chdir("/") },
	"umask":       func() { syscall.Umask(0o777) },
	"open file":   func() { _, _ = syscall.Open(os.DevNull, syscall.O_RDONLY, 0) },
	"limit":       func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 99, Max: 99}) },
	"memory":      func() { _, _ = io.Discard.Write(make([]byte, mostAllocated)) },
	"crash":       func() { os.Exit(2) },
}

// The test binary is its own worker. A task prints the worker's id and its input, and then does what its arguments
// say. With `stateful FILE`, its status is 75, and the worker exits only when FILE exists.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == WorkerFlag {
		var awaited string
		status, _ := Work(func(args []string) (int, bool) {
			fmt.Print(os.Getpid())
			_, _ = io.Copy(os.Stdout, os.Stdin)
			if deed := deeds[args[0]]; deed != nil {
				deed()
			}
			if args[0] == "stateful" {
				awaited = args[1]
				return 75, false
			}
			return 0, true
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
	go func() { c.ended <- Serve(c.Host.Host, os.Args[0], requests, output, nil) }()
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
	outcome, printed := c.run(step{Do: "run", Job: Job{Args: []string{"stateful", awaited}}})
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

// worker runs a task in the test binary, and returns the id of its worker.
func (c *controller) worker(job Job) int {
	c.t.Helper()
	_, stdout := c.run(step{Do: "run", Job: job})
	pid, err := strconv.Atoi(stdout)
	if err != nil {
		c.t.Fatal(err)
	}
	return pid
}

var harmless = Job{Args: []string{"nothing"}}

func TestAWorkerThatIsUsedAgainGivesEachTaskItsOwnStreams(t *testing.T) {
	c := connect(t)
	look := shell("echo $$; ls /proc/self/fd")
	_, stdout := c.run(look)
	_, open, _ := strings.Cut(stdout, "\n")
	pid := strconv.Itoa(c.worker(harmless))
	for _, input := range []string{"one", "", strings.Repeat("x", maxPayload), "two"} {
		task := request{Steps: []step{{Do: "run", Size: int64(len(input)), Job: harmless}}}
		if input == "" {
			c.send(task)
		} else {
			c.send(task, input)
		}
		if _, stdout := c.receive(); stdout != pid+input {
			t.Errorf("the worker %s got %.10q, and the output is %.20q", pid, input, stdout)
		}
	}
	if _, stdout := c.run(look); stdout != pid+"\n"+open {
		t.Errorf("a shell in the worker %s got %q, and in a new one %q", pid, stdout, open)
	}
}

func TestAWorkerEndsAfterATaskThatLeftSomethingInIt(t *testing.T) {
	c := connect(t)
	for name := range deeds {
		before, during := c.worker(harmless), c.worker(Job{Args: []string{name}})
		if after := c.worker(harmless); before != during || after == during {
			t.Errorf("%s: the workers are %d, %d and %d", name, before, during, after)
		}
	}
}

func TestATaskWithAnEnvironmentHasAWorkerToItself(t *testing.T) {
	c := connect(t)
	before, during := c.worker(harmless), c.worker(Job{Args: harmless.Args, Env: map[string]string{"TZ": "Asia/Tokyo"}})
	if after := c.worker(harmless); before == during || after == during || syscall.Kill(before, 0) == nil {
		t.Errorf("the workers are %d, %d and %d", before, during, after)
	}
}

func TestAnIdleWorkerThatIsKilledIsReplaced(t *testing.T) {
	c := connect(t)
	before := c.worker(harmless)
	// An empty request is answered only when the worker has become the spare.
	c.run()
	for syscall.Kill(before, syscall.SIGKILL) == nil {
		time.Sleep(time.Millisecond)
	}
	if after := c.worker(harmless); after == before {
		t.Errorf("the worker is still %d", after)
	}
}

func TestTheEndOfTheInputEndsAnIdleWorker(t *testing.T) {
	c := connect(t)
	pid := c.worker(harmless)
	if err := errors.Join(c.input.Close(), <-c.ended); err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("the worker %d is still there: %v", pid, err)
	}
}

func TestAChangeToTheLoginIsNoticed(t *testing.T) {
	for _, path := range []string{"/etc/group", "/etc/sudoers.d/app", "/etc/security/limits.d/app.conf", "/root/.profile", "/etc/localtime"} {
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
	for _, command := range []string{"echo $$; exec sleep 600", "trap '' HUP; echo $$; exec sleep 600"} {
		c := connect(t)
		c.send(request{Steps: []step{shell(command)}})
		printed, _ := readFrame(c.in)
		pid, err := strconv.Atoi(strings.TrimSpace(string(printed.payload)))
		if err := errors.Join(err, c.input.Close(), <-c.ended); err != nil || !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			t.Errorf("%s: the task %d is still there: %v", command, pid, err)
		}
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
