package container

import (
	"fmt"
	"strings"
	"time"

	"gopack/internal/host"
)

// DefaultSettle is long enough for a program to read its configuration and give up.
const DefaultSettle = 500 * time.Millisecond

const pollInterval = 250 * time.Millisecond

// Trial is what a container that was just started has to show. The zero Trial passes anything.
type Trial struct {
	// Settle is how long it must not fail. Ending with status 0 is no failure.
	Settle time.Duration
	// Healthy asks for its health check, if it has one, to pass within HealthTimeout. Zero is no limit.
	Healthy       bool
	HealthTimeout time.Duration
}

// resumed returns the trial for a container that an earlier run started: that run's, or this one's where it asks for more.
// It looks at the container at least once.
func (t Trial) resumed(earlier Trial) Trial {
	if earlier.Healthy {
		t.Healthy, t.HealthTimeout = true, earlier.HealthTimeout
	}
	t.Settle = max(t.Settle, earlier.Settle, time.Nanosecond)
	return t
}

// Watch waits until the container has passed or failed. The error holds the container's output.
func (t Trial) Watch(h *host.Host, engine Engine, c *Container) error {
	if t.Settle <= 0 && !t.Healthy {
		return nil
	}
	waiting := h.Begin("watching the new container %s", c.Name)
	defer waiting.End()
	for began := h.Now(); ; {
		h.Sleep(t.pause(h.Since(began)))
		now, err := engine.Inspect(c.ID)
		if err != nil {
			return err
		}
		if now == nil {
			return t.judgeVanished(engine, c)
		}
		passed, fault := t.judge(now, c.Restarts, h.Since(began))
		if fault != "" {
			return failure(engine, now, fault)
		}
		if passed {
			return nil
		}
		if t.Healthy && now.Health == Starting {
			waiting.Report("its health check has not passed yet")
		}
		if prober, ok := engine.(HealthProber); ok && t.Healthy && now.Health == Starting {
			prober.ProbeHealth(now)
		}
	}
}

func (t Trial) pause(elapsed time.Duration) time.Duration {
	if left := t.Settle - elapsed; left > 0 {
		return min(left, 4*pollInterval)
	}
	return min(elapsed, pollInterval)
}

func (t Trial) judge(c *Container, restartsBefore int, elapsed time.Duration) (passed bool, fault string) {
	switch {
	case !c.Running && c.ExitCode != 0:
		return false, fmt.Sprintf("exited with status %d", c.ExitCode)
	case c.Restarts > restartsBefore:
		return false, "keeps ending and being restarted"
	case !t.Healthy || c.Health == "" || c.Health == Healthy:
		return !c.Running || elapsed >= t.Settle, ""
	case !c.Running:
		return false, "exited before its health check passed"
	case c.Health == Unhealthy:
		return false, "is unhealthy"
	case t.HealthTimeout > 0 && elapsed >= t.HealthTimeout:
		return false, fmt.Sprintf("is not healthy after %s (healthy_wait_timeout)", t.HealthTimeout)
	}
	return false, ""
}

func (t Trial) judgeVanished(engine Engine, c *Container) error {
	if recorder, ok := engine.(ExitRecorder); ok {
		if code, known := recorder.LastExit(c); known && code != 0 {
			return failure(engine, c, fmt.Sprintf("exited with status %d and removed itself", code))
		}
	}
	if t.Healthy && c.Health != "" {
		return failure(engine, c, "exited before its health check passed")
	}
	return nil
}

func failure(engine Engine, c *Container, fault string) error {
	message := fmt.Sprintf("the container %s %s", c.Name, fault)
	if output := strings.TrimSpace(engine.Output(c)); output != "" {
		message += ". Its output:\n" + output
	}
	return trialError(message)
}

type trialError string

func (e trialError) Error() string { return string(e) }

func (trialError) Advice() string {
	return "Check the container's command, settings and health check. `--check --diff` shows what the task changes."
}
