package command

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func TestCommandRunsInChdirAndLeavesTheProcessAlone(t *testing.T) {
	h := hosttest.New(t)
	h.Env = append(h.Env, "WORD=a b")
	h.Write("/work/input", "")
	h.Script("make", func(c host.Command) host.Output {
		stdin, _ := io.ReadAll(c.Stdin)
		if c.Dir != h.Path("/work") || !slices.Equal(c.Argv, []string{"make", "a b"}) || string(stdin) != "y\n" || c.Timeout != host.NoTimeout {
			t.Errorf("got %+v with the input %q", c, stdin)
		}
		h.Write("/work/made.txt", "")
		return host.Output{Stdout: "done\n"}
	})
	before, _ := os.Getwd()
	task := moduletest.New(h, Command)
	result := task.Changes(`{cmd: make $WORD, chdir: $ROOT/work, stdin: "y", creates: "*.txt", removes: input}`)
	if result.Get("stdout").Str != "done" || len(h.Changes()) != 1 {
		t.Errorf("ran %v, got %s", h.Changes(), result.Raw)
	}
	if after, _ := os.Getwd(); after != before {
		t.Errorf("the process moved to %s", after)
	}
	task.Fails(`{cmd: make, chdir: $ROOT/absent}`, "Unable to change directory", "/absent: no such file")
	task.Fails(`{cmd: make, chdir: $ROOT/work/input}`, "Unable to change directory", "not a directory")
}

func TestAFailedProgramIsAChangeAndAMissingOneIsNot(t *testing.T) {
	h := hosttest.New(t)
	h.Fail("sh -c", 3, "no\n")
	task := moduletest.New(h, Command)
	if r := task.Fails(`{_raw_params: exit 3, _uses_shell: true}`, "non-zero return code"); !r.Changed() || r.Get("rc").Int() != 3 || r.Get("stderr").Str != "no" {
		t.Errorf("got %s", r.Raw)
	}
	if r := task.Fails(`{argv: [absent]}`, "[Errno 2] No such file or directory: 'absent'"); r.Changed() || r.Get("rc").Int() != 2 {
		t.Errorf("got %s", r.Raw)
	}
	if r := task.Check(`{cmd: sh -c x}`); !r.Get("skipped").Bool() || len(h.History()) != 1 {
		t.Errorf("ran %v, got %s", h.History(), r.Raw)
	}
}

func TestWaitFor(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/log", "starting\nlistening on 80\n")
	task := moduletest.New(h, WaitFor)
	r := task.Unchanged(`{path: $ROOT/log, delay: 7, search_regex: '^(?P<what>\w+) on (\d+)(x)?$'}`)
	if got := r.Get("[elapsed,port,match_groups,match_groupdict]").Raw; got != `[7,null,["listening","80",null],{"what":"listening"}]` {
		t.Errorf("got %s", got)
	}
	if r := task.Fails(`{path: $ROOT/log, state: absent}`, "Timeout when waiting for", "to be absent"); r.Get("elapsed").Int() != 300 {
		t.Errorf("got %s", r.Raw)
	}
	task.Fails(`{path: $ROOT/log, port: 22}`, "can not both be passed")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	task.Unchanged(fmt.Sprintf(`{port: %d}`, port))
	task.Fails(fmt.Sprintf(`{port: %d, state: stopped, sleep: 100, msg: still up}`, port), "still up")
	listener.Close()

	h.Write("/proc/net/tcp", "0: 0100007F:1F90 0900000A:C000 01 0\n")
	task.Fails(`{port: 8080, state: drained}`, "127.0.0.1:8080 to drain")
	task.Unchanged(`{port: 8080, state: drained, exclude_hosts: [10.0.0.9]}`)
}

func TestAsyncStatus(t *testing.T) {
	h := hosttest.New(t)
	task := moduletest.New(h, AsyncStatus)
	h.Write("/root/.ansible_async/j1", `{"started": true, "finished": false}`)
	if r := task.Unchanged(`{jid: j1}`); r.Get("finished").Raw != "false" {
		t.Errorf("got %s", r.Raw)
	}
	h.Write("/root/.ansible_async/j1", `{"changed": true, "rc": 0}`)
	if r := task.Run(`{jid: j1}`); !r.Get("finished").Bool() || !r.Changed() {
		t.Errorf("got %s", r.Raw)
	}
	task.Unchanged(`{jid: j1, mode: cleanup}`)
	task.Fails(`{jid: j1}`, "could not find job")
	task.Fails(`{jid: a/j1}`, "not the path")
}

func TestPing(t *testing.T) {
	task := moduletest.New(hosttest.New(t), Ping)
	if r := task.Unchanged(`{}`); r.Get("ping").Str != "pong" {
		t.Errorf("got %s", r.Raw)
	}
	task.Fails(`{data: crash}`, "boom")
}
