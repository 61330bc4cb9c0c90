package host

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func shell(script string) Command { return Command{Argv: []string{"sh", "-c", script}} }

func TestProgramGetsTheHostsEnvironmentAndItsOwnDirectory(t *testing.T) {
	h := Local(t.Context())
	h.Env = append(h.Env, "A=host", "B=host")
	command := shell(`echo "$A $B $(pwd)"`)
	command.Env, command.Dir = []string{"B=command"}, "/"
	if output, err := h.Run(command); err != nil || output.Stdout != "host command /\n" {
		t.Errorf("got %+v, %v", output, err)
	}
}

func TestFailuresOfAProgram(t *testing.T) {
	h := Local(t.Context())
	if output, err := h.Run(shell("echo why >&2; exit 3")); output.Status != 3 || err.Error() != "sh exited with status 3: why" {
		t.Errorf("got %+v, %v", output, err)
	}
	if output, _ := h.Run(shell("kill -9 $$")); output.Status != -9 {
		t.Errorf("got %+v", output)
	}
	if _, err := h.Run(Command{Argv: []string{"sleep", "1d"}, Timeout: time.Millisecond}); !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v", err)
	}
	if _, err := h.Run(Command{Argv: []string{"no-such-program"}}); !errors.Is(err, ErrMissing) {
		t.Errorf("got %v", err)
	}
	if history := h.History(); len(history) != 3 || history[0].Status != 3 {
		t.Errorf("the history is %+v", history)
	}
}

func TestAProgramThatMustFinishWritesToNoPipe(t *testing.T) {
	command := shell("echo early; sleep 0.2; echo late; echo why >&2; [ -f /dev/stdout ] && [ -f /dev/stderr ]")
	command.MustFinish = true
	if output, err := Local(t.Context()).Run(command); err != nil || output.Stdout != "early\nlate\n" || output.Stderr != "why\n" {
		t.Errorf("got %+v, %v", output, err)
	}
}

func TestOnlyAProgramThatAsksKeepsTheLocks(t *testing.T) {
	h := Local(t.Context())
	release, err := h.Lock(filepath.Join(t.TempDir(), "held"))
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	for _, keep := range []bool{false, true} {
		command := shell("ls -l /proc/$$/fd")
		command.KeepLocks = keep
		if output, _ := h.Run(command); strings.Contains(output.Stdout, "/held") != keep {
			t.Errorf("with KeepLocks %v: %s", keep, output.Stdout)
		}
	}
}

func TestAProgramIsStoppedOnlyWhenItMakesNoProgress(t *testing.T) {
	command := Command{Argv: []string{"sleep", "600"}, IdleTimeout: 40 * time.Millisecond}
	if _, err := Local(t.Context()).Run(command); !errors.Is(err, ErrIdle) {
		t.Error(err)
	}
	earlier := activity{printed: 10, bytes: 1 << 20, cpuTicks: 100}
	for now, want := range map[activity]bool{
		earlier: false, {10, 1<<20 + 800, 102}: false, {11, 1 << 20, 100}: true, {10, 1<<20 + 9000, 100}: true, {10, 1 << 20, 150}: true, {10, 5, 100}: true,
	} {
		if now.isProgressSince(earlier, 10*time.Second) != want {
			t.Errorf("%+v: progress is not %v", now, want)
		}
	}
}
