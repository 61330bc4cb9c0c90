// Command gopack is every module of the gopack.core collection.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"gopack/collection"
	"gopack/connection"
	"gopack/connection/resident"
	"gopack/internal/entry"
	"gopack/internal/entry/async"
	"gopack/internal/entry/cache"
	"gopack/internal/host"
)

const usage = `usage: gopack ARGS_FILE         run the module that the JSON file names in _ansible_module_name
       gopack --task            the same, with the JSON on standard input
       gopack --async-task JOB SECONDS
                                the same, in the background
       gopack [WRAPPER]         as ansible_python_interpreter: run the task in the file or on standard input
       gopack --resident        serve the tasks of one run, for the connection plugins
       gopack --connection      run a command in a container, for the connection plugins
       gopack --inventory       list an engine's instances, for the inventory plugin
       gopack --path            print where this binary is
       gopack --install SHA256  check this upload and rename it into its cache
       gopack --describe        print every module's options and return keys as JSON
       gopack --generate DIR    write the collection's generated files
       gopack --version         print the collection's version
       gopack --help            print this

People do not run gopack themselves: Ansible does. The collection's README.md says how to set that up.
`

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	is := func(flag string, operands int) bool { return len(args) == 1+operands && args[0] == flag }
	switch {
	case is("--task", 0):
		cache.MarkUsed(os.Args[0])
		return entry.Respond(os.Stdout, entry.Shim(registry, os.Stdin))
	case is("--connection", 0):
		cache.MarkUsed(os.Args[0])
		return connection.Serve(host.Local(context.Background()), os.Stdin, os.Stdout, os.Stderr)
	case is("--inventory", 0):
		cache.MarkUsed(os.Args[0])
		return status(connection.List(host.Local(context.Background()), os.Stdin, os.Stdout))
	case is("--resident", 0):
		cache.MarkUsed(os.Args[0])
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
		// A write to a worker that has ended must only fail. Tasks would inherit a signal that is ignored.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		return status(resident.Serve(host.Local(context.Background()), os.Args[0], os.Stdin, os.Stdout, stop))
	case is(resident.WorkerFlag, 0):
		return work()
	case is("--async-task", 2):
		cache.MarkUsed(os.Args[0])
		return entry.Respond(os.Stdout, entry.ShimAsync(args[1], args[2], os.Stdin))
	case is("--path", 0):
		cache.MarkUsed(os.Args[0])
		_, err := fmt.Println("gopack-path", os.Args[0])
		return status(err)
	case is("--install", 1):
		return status(cache.Install(os.Args[0], args[1]))
	case is("--describe", 0):
		return status(collection.Describe(registry, os.Stdout))
	case is("--generate", 1):
		return status(collection.Generate(registry, args[1]))
	case is(async.WatchFlag, 0):
		return async.Watch(os.Stdin)
	case is("--version", 0):
		_, err := fmt.Println("gopack", collection.Version)
		return status(err)
	case is("--help", 0), is("-h", 0):
		_, err := fmt.Print(usage)
		return status(err)
	case len(args) == 0 && entry.AtTerminal():
		fmt.Fprint(os.Stderr, usage)
		return 2
	case entry.IsForPython(args):
		code, _ := entry.Interpreter(registry, args)
		return code
	default:
		return entry.Respond(os.Stdout, entry.Native(registry, args[0]))
	}
}

// work is a worker of the resident process.
func work() int {
	entry.Progress = os.Stderr
	code, err := resident.Work(func(args []string) (int, bool) {
		if entry.IsFromResident(args) {
			return entry.Interpreter(registry, args)
		}
		return run(args), false
	})
	if err != nil {
		return status(err)
	}
	return code
}

func status(err error) int {
	if err != nil {
		fmt.Fprintln(os.Stderr, "gopack:", err)
		return 1
	}
	return 0
}
