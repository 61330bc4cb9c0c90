package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"gopack/internal/host/memory"
	"io"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// Attach begins to collect a container's output. The function that it returns waits for the end of that output.
// Call it before the start. Then no output is missed, whatever the log driver and even if the container removes itself.
func (c *Client) Attach(id string) (func() (string, error), error) {
	target, err := c.Container(id)
	if target == nil {
		return nil, cmp.Or(err, errors.New("the container has been removed"))
	}
	stream, err := c.API.ContainerAttach(c.host.Context, id, client.ContainerAttachOptions{Stream: true, Stdout: true, Stderr: true})
	return func() (string, error) {
		defer stream.Close()
		return readOutput(stream.Reader, target)
	}, err
}

// LastLines returns the end of a container's log.
func (c *Client) LastLines(target *Container) (output string, err error) {
	err = c.withTimeout(0, func(ctx context.Context) error {
		logs, err := c.API.ContainerLogs(ctx, target.ID, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: "20"})
		if err != nil {
			return err
		}
		output, err = readOutput(logs, target)
		return errors.Join(err, logs.Close())
	})
	return output, err
}

// readOutput reads a container's output, which comes in frames unless it has a terminal.
func readOutput(from io.Reader, target *Container) (_ string, err error) {
	output := memory.Buffer{Limit: memory.Output}
	if target.Config.Tty {
		_, err = io.Copy(&output, from)
	} else {
		_, err = stdcopy.StdCopy(&output, &output, from)
	}
	if output.Err != nil {
		err = fmt.Errorf("it %w", output.Err)
	}
	return output.Take(), err
}

// ExitWaiter waits for a container's exit status, or until the timeout fires. A nil timeout never does.
type ExitWaiter func(timeout <-chan time.Time) (int, error)

// WatchExit asks the daemon to report the container's next exit. For one that removes itself, inspect would come too late.
func (c *Client) WatchExit(id string, removesItself bool) ExitWaiter {
	condition := container.WaitConditionNextExit
	if removesItself {
		condition = container.WaitConditionRemoved
	}
	exit := c.API.ContainerWait(c.host.Context, id, client.ContainerWaitOptions{Condition: condition})
	return func(timeout <-chan time.Time) (int, error) {
		select {
		case ended := <-exit.Result:
			return int(ended.StatusCode), nil
		case err := <-exit.Error:
			return 0, err
		case <-timeout:
			return 0, context.DeadlineExceeded
		}
	}
}
