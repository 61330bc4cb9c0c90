package entry

import (
	"context"
	"io"
	"os"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/python/wrapper"
)

// maxShortcut is above the size of any wrapper for stat. It keeps the resident process from reading a large one.
const maxShortcut = 1 << 20

// Shortcut returns what the resident process serves itself, with no worker. That is only stat, which comes before every
// copy and template, and changes nothing on the host or in the process.
func Shortcut(registry module.Registry) func(context.Context, []string, []byte, io.Writer, io.Writer) (int, bool) {
	return func(ctx context.Context, args []string, stdin []byte, stdout, stderr io.Writer) (status int, served bool) {
		if len(args) != 2 || args[0] != WithoutCodeFlag || len(stdin) > maxShortcut {
			return 0, false
		}
		task, err := wrapper.Parse(stdin)
		if err != nil || task.Name() != "ansible.builtin.stat" {
			return 0, false
		}
		request, err := wrappedRequest(registry, task)
		// A worker leaves a working directory that it cannot enter, and a relative path then means another file.
		if _, dirErr := os.Stat("."); err != nil || dirErr != nil {
			return 0, false
		}
		request.Progress = stderr
		result, declined := registry.Run(host.Local(ctx), request)
		if declined != nil {
			return 0, false
		}
		return Respond(stdout, result), true
	}
}
