package lxd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/host"
)

func (c *Client) operations() Collection[api.Operation] {
	return inProject[api.Operation](c, "operations")
}

// running lists the operations of one class that have not ended.
func running(operations Collection[api.Operation], class string) ([]api.Operation, error) {
	var byStatus map[string][]api.Operation
	_, err := operations.client.get(operations.With("recursion", "1").path(), &byStatus)
	return slices.DeleteFunc(byStatus["running"], func(o api.Operation) bool { return o.Class != class }), err
}

// wait waits for an operation, and returns LXD's reason if it fails.
func (c *Client) wait(id string) error {
	_, err := c.outcome(id)
	return err
}

// outcome is wait that also returns the operation's metadata. It asks every four seconds, to show progress and to notice a server that hangs.
func (c *Client) outcome(id string) (map[string]any, error) {
	waiting := c.host.Begin("waiting for the server")
	defer waiting.End()
	download := downloadWatch{client: c}
	for {
		var operation api.Operation
		_, err := c.get(c.operations().With("timeout", "4").path(id, "wait"), &operation)
		switch {
		case err != nil && err.Error() == "context deadline exceeded" && c.hasNotFailed(id, &operation):
			// Some releases give this error when the four seconds are over.
		case err != nil:
			return nil, err
		case operation.Err != "":
			return operation.Metadata, errors.New(operation.Err)
		case operation.StatusCode == api.Success:
			return operation.Metadata, nil
		case operation.StatusCode.IsFinal():
			return nil, fmt.Errorf("the operation ended as %s", operation.Status)
		}
		if err := download.cancelIfIdle(id, operation); err != nil {
			return nil, err
		}
		waiting.Report(progressOf(operation))
	}
}

// downloadWatch notices that the server waits for a silent peer, which it would do for ever.
type downloadWatch struct {
	client   *Client
	progress string
	since    time.Time
}

func (w *downloadWatch) cancelIfIdle(id string, operation api.Operation) error {
	h := w.client.host
	// A task can be cancelled only while it downloads. Its other work, such as unpacking, may rightly be silent.
	downloads := operation.Class == "task" && operation.MayCancel
	if progress := fmt.Sprint(operation.Metadata); !downloads || progress != w.progress {
		w.progress, w.since = progress, h.Now()
		return nil
	}
	limit := h.IdleLimit(host.TransferIdle)
	if limit == 0 || h.Now().Sub(w.since) < limit {
		return nil
	}
	idle := fmt.Errorf("the server's download %w for %s; %s", host.ErrIdle, limit, host.IdleAdvice)
	if err := w.client.operations().Delete(id); err != nil {
		return fmt.Errorf("%w. It could not be cancelled: %w", idle, err)
	}
	return idle
}

// hasNotFailed reads the operation again.
func (c *Client) hasNotFailed(id string, operation *api.Operation) bool {
	_, err := c.get(c.operations().path(id), operation)
	return err == nil && operation.Err == ""
}

func progressOf(operation api.Operation) string {
	for key, item := range operation.Metadata {
		if strings.HasSuffix(key, "_progress") {
			return fmt.Sprint(operation.Description, ", ", item)
		}
	}
	return operation.Description
}
