// Command gopack is every module of the gopack.core collection.
package main

import (
	"fmt"
	"os"

	"gopack/internal/async"
	"gopack/internal/door"
)

const usage = `usage: gopack ARGS_FILE    run the module that the JSON file names in _ansible_module_name
       gopack [WRAPPER]    as ansible_python_interpreter: run the task in the file or on standard input
`

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	switch {
	case len(args) == 0 && door.AtTerminal(), len(args) == 1 && args[0] == "--help":
		fmt.Fprint(os.Stderr, usage)
		return 2
	case len(args) == 1 && args[0] == async.WatchFlag:
		return async.Watch(os.Stdin)
	case door.IsForPython(args):
		return door.Interpreter(registry, args)
	default:
		return door.Respond(os.Stdout, door.Native(registry, args[0]))
	}
}
