// Command gopack is every module of the gopack.core collection.
package main

import (
	"fmt"
	"os"

	"gopack/internal/door"
)

const usage = `usage: gopack ARGS_FILE    run the module that the JSON file names in _ansible_module_name
`

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if len(args) != 1 {
		fmt.Fprint(os.Stderr, usage)
		return 2
	}
	return door.Respond(os.Stdout, door.Native(registry, args[0]))
}
