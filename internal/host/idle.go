package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// ErrIdle is wrapped by the error for a program or a download that made no progress for its limit.
var ErrIdle = errors.New("made no progress")

const (
	// idleVariable sets, in seconds, how long a transfer, a build or an exec may go without progress. With 0 there is no limit.
	idleVariable = "GOPACK_IDLE_TIMEOUT"
	// IdleAdvice ends the message for work that was stopped at its IdleLimit.
	IdleAdvice = "to wait longer, set " + idleVariable + " to more seconds in the task's `environment`"
	// TransferIdle is the usual limit for a pull or a push.
	TransferIdle = 10 * time.Minute
	// ProgramIdle is the usual limit for the user's own programs, which may have good reasons to wait.
	ProgramIdle = time.Hour
)

// IdleLimit returns the limit that the task has set, or else the usual one. Zero is no limit.
func (h *Host) IdleLimit(usual time.Duration) time.Duration {
	if seconds, err := strconv.ParseFloat(h.Getenv(idleVariable), 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	return usual
}

// WatchIdle calls cancel if a process that we did not start makes no progress for the limit. It watches until the context ends.
// What is written to the Writer counts as the process's output. pid returns 0 for a process that cannot be seen from here.
func WatchIdle(ctx context.Context, cancel context.CancelCauseFunc, limit time.Duration, pid func() int) io.Writer {
	printed := countingWriter{io.Discard, new(atomic.Int64)}
	if limit > 0 {
		go cancelWhenIdle(ctx, cancel, Command{IdleTimeout: limit}, pid, printed.sum)
	}
	return printed
}

// activity is how much a program and its processes have done so far.
type activity struct{ printed, bytes, cpuTicks int64 }

// isProgressSince allows for the timers of a program that only waits, which cost a few bytes and a little time.
func (a activity) isProgressSince(earlier activity, elapsed time.Duration) bool {
	const idleBytesPerSecond, idleTicksPerSecond = 512, 2
	seconds := max(elapsed.Seconds(), 1)
	// The sums fall when a process ends, and that is progress too.
	return a.printed != earlier.printed || a.bytes < earlier.bytes ||
		float64(a.bytes-earlier.bytes) > idleBytesPerSecond*seconds || float64(a.cpuTicks-earlier.cpuTicks) > idleTicksPerSecond*seconds
}

// countingWriter adds the bytes that it passes on to a sum.
type countingWriter struct {
	io.Writer
	sum *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.sum.Add(int64(len(data)))
	return w.Writer.Write(data)
}

// cancelWhenIdle returns when the context ends. It ends it if the program makes no progress for too long.
func cancelWhenIdle(ctx context.Context, cancel context.CancelCauseFunc, c Command, pid func() int, printed *atomic.Int64) {
	interval := min(max(c.IdleTimeout/4, time.Millisecond), 10*time.Second)
	ticks, last, quiet := time.Tick(interval), activity{}, time.Duration(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		now := activityOf(pid(), c.IsHelper)
		quiet += interval
		if now.printed = printed.Load(); now.isProgressSince(last, interval) {
			quiet = 0
		}
		if last = now; quiet >= c.IdleTimeout {
			cancel(fmt.Errorf("%w for %s", ErrIdle, c.IdleTimeout))
		}
	}
}

// activityOf adds up a process, its helpers and all their descendants. What cannot be read counts as nothing.
func activityOf(pid int, isHelper func(argv []string) bool) (sum activity) {
	read := func(pid, name string) string {
		content, _ := os.ReadFile("/proc/" + pid + "/" + name)
		return string(content)
	}
	number := func(text string) int64 { n, _ := strconv.ParseInt(text, 10, 64); return n }
	wanted, children, ticks := []string{strconv.Itoa(pid)}, map[string][]string{}, map[string]int64{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id := entry.Name()
		if number(id) == 0 || pid == 0 {
			continue
		}
		// After the name come the state, the parent, and from the twelfth field on the times.
		status := read(id, "stat")
		if fields := strings.Fields(status[strings.LastIndexByte(status, ')')+1:]); len(fields) > 14 {
			children[fields[1]] = append(children[fields[1]], id)
			ticks[id] = number(fields[11]) + number(fields[12]) + number(fields[13]) + number(fields[14])
		}
		if isHelper != nil && isHelper(strings.Split(read(id, "cmdline"), "\x00")) {
			wanted = append(wanted, id)
		}
	}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		id := wanted[0]
		sum.cpuTicks += ticks[id]
		// The first two lines are the bytes that it has read and written, sockets included.
		if fields := strings.Fields(read(id, "io")); len(fields) > 3 {
			sum.bytes += number(fields[1]) + number(fields[3])
		}
		wanted = slices.Concat(wanted, children[id])
		delete(children, id)
	}
	return sum
}
