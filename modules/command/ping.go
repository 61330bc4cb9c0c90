// Package command holds the builtin modules that run a program or wait: ping, command, shell, wait_for and async_status.
package command

import (
	"errors"

	"gopack/internal/module"
	"gopack/internal/option"
)

// Ping is ansible.builtin.ping.
var Ping = &module.Module{
	Name:            "ping",
	Peers:           []string{"ansible.builtin.ping"},
	InterpreterOnly: true,
	Stateless:       true,
	Summary:         "Check that the host can run modules",
	Description:     []string{"Answers with the text that it was sent. `wait_for_connection` relies on it."},
	Options: option.Table{
		{Name: "data", Default: "pong", Doc: "The text to send back. `crash` makes the task fail."},
	},
	Examples: `
- name: Check the connection
  ansible.builtin.ping:
`,
	Returns: []module.Return{{Name: "ping", Type: option.Str, Doc: "The value of `data`."}},
	Logic: module.Plans(func(call *module.Call, options *struct{ Data string }) (*module.Plan, error) {
		if options.Data == "crash" {
			return nil, errors.New("boom")
		}
		call.Result["ping"] = options.Data
		return nil, nil
	}),
}
