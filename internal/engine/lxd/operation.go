package lxd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared/api"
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
		waiting.Report(progressOf(operation))
	}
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
