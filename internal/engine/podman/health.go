package podman

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"gopack/internal/host"
)

// HasHealthCheck reports whether the container has a health check that is not turned off.
func (c *Container) HasHealthCheck() bool {
	test := c.Config.Healthcheck.Test
	return len(test) > 0 && !strings.EqualFold(test[0], "none")
}

// CheckHealthIfDue runs a container's health check if Podman's own timer has not, as on a host where that cannot be set.
// Each failure counts against the container, so the check is never run more often than its interval says.
func (c *Client) CheckHealthIfDue(container *Container) {
	const slack = time.Second
	due := container.State.StartedAt
	if log := container.State.Health.Log; len(log) > 0 {
		ended, _ := time.Parse(time.RFC3339Nano, log[len(log)-1].End)
		due = ended.Add(container.Config.Healthcheck.Interval)
	}
	if c.Host.Since(due) > slack {
		// The outcome is read from the container.
		_, _ = c.Run(host.Command{Argv: []string{"healthcheck", "run", container.ID}})
	}
}

// LastWords returns the end of what a container and its health check wrote, for an error message.
func (c *Client) LastWords(container *Container) string {
	output, _ := c.Run(host.Command{Argv: []string{"logs", "--tail", "20", container.ID}})
	text := strings.TrimSpace(output.Stdout + output.Stderr)
	if log := container.State.Health.Log; len(log) > 0 && strings.TrimSpace(log[len(log)-1].Output) != "" {
		text += "\nThe health check said: " + strings.TrimSpace(log[len(log)-1].Output)
	}
	return strings.TrimSpace(text)
}

// AwaitHealth waits until a container's health check has passed. If it does not, fault says why, as in "is unhealthy".
// last is the container as it was last seen. A timeout of zero is no limit.
func (c *Client) AwaitHealth(container *Container, timeout time.Duration) (last *Container, fault string, err error) {
	const poll = 250 * time.Millisecond
	defer c.Host.Begin("waiting for %s to become healthy", container.Name).End()
	for began := c.Host.Now(); container.HasHealthCheck() && container.State.Health.Status != "healthy"; {
		switch {
		case container.State.Health.Status == "unhealthy":
			return container, "is unhealthy", nil
		case timeout > 0 && c.Host.Since(began) >= timeout:
			return container, fmt.Sprintf("is not healthy after %s (healthy_wait_timeout)", timeout), nil
		}
		c.CheckHealthIfDue(container)
		c.Host.Sleep(poll)
		now, err := c.Container(container.ID)
		if err != nil {
			return container, "", err
		}
		if !now.IsUp() || !now.State.StartedAt.Equal(container.State.StartedAt) {
			return cmp.Or(now, container), "ended before its health check passed", nil
		}
		container = now
	}
	return container, "", nil
}
