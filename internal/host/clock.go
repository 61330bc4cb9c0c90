package host

import "time"

// Clock tells the time and waits. A test's clock moves on without waiting.
type Clock interface {
	Now() time.Time
	Sleep(time.Duration)
}

type wallClock struct{}

func (wallClock) Now() time.Time        { return time.Now() }
func (wallClock) Sleep(d time.Duration) { time.Sleep(d) }

// Since returns the time that has passed since t.
func (h *Host) Since(t time.Time) time.Duration { return h.Now().Sub(t) }
