package tools

import (
	"fmt"
	"strconv"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

// Copy is podman_container_copy.
var Copy = &module.Module{
	Name: "podman_container_copy", Peers: []string{"containers.podman.podman_container_copy"}, Group: "podman",
	Summary:     "Copy files between the host and a Podman container",
	Description: []string{"Runs `podman cp`, and always reports a change. Check mode skips the task."},
	Options: option.Table{
		{Name: "container", Required: true, Doc: "The container's name or ID."},
		{Name: "src", Required: true, Doc: "The file or folder to copy. With `/.` at its end, a folder's content is copied."},
		{Name: "dest", Required: true, Doc: "Where it goes."},
		{Name: "from_container", Type: option.Bool, Default: false, Doc: "Copy from the container to the host."},
		{Name: "archive", Type: option.Bool, Default: true, Doc: "Give what is copied into the container to the container's user."},
		{Name: "overwrite", Type: option.Bool, Default: false, Doc: "Let a file replace a folder, or a folder a file."},
		common.ExecutableOption,
	},
	Examples: "- name: Fetch the report\n  gopack.core.podman_container_copy:\n    container: web\n    src: /tmp/report.txt\n    dest: /srv/\n    from_container: true\n",
	Returns:  outputReturns,
	Logic:    module.Plans(runCopy),
}

type copyOptions struct {
	Container, Src, Dest, Executable  string
	FromContainer, Archive, Overwrite bool
}

func runCopy(call *module.Call, o *copyOptions) (*module.Plan, error) {
	// Podman takes a relative path with a colon for one in a container, and `-` for its standard streams.
	onHost := func(path string) string {
		if path = call.Host.ExpandPath(path); strings.HasPrefix(path, "/") {
			return path
		}
		return call.Host.Dir + "/" + path
	}
	src, dest := onHost(o.Src), o.Container+":"+o.Dest
	if o.FromContainer {
		src, dest = o.Container+":"+o.Src, onHost(o.Dest)
	}
	args := []string{"container", "cp", "--archive=" + strconv.FormatBool(o.Archive)}
	if o.Overwrite {
		args = append(args, "--overwrite")
	}
	return runOnce(call, o.Executable, "copy "+src+" to "+dest, append(args, "--", src, dest))
}

// RunLabel is podman_runlabel.
var RunLabel = &module.Module{
	Name: "podman_runlabel", Peers: []string{"containers.podman.podman_runlabel"}, Group: "podman",
	Summary:     "Run the command that a label of an image holds",
	Description: []string{"Runs `podman container runlabel`, and always reports a change. The command runs on the host. Check mode skips the task."},
	Options: option.Table{
		{Name: "image", Required: true, Doc: "The image."},
		{Name: "label", Required: true, Doc: "The label, such as `install`."},
		common.ExecutableOption,
	},
	Examples: "- name: Let the image install itself\n  gopack.core.podman_runlabel:\n    image: registry.example.com/agent:2\n    label: install\n",
	Returns:  outputReturns,
	Logic:    module.Plans(runLabel),
}

type runLabelOptions struct{ Image, Label, Executable string }

func runLabel(call *module.Call, o *runLabelOptions) (*module.Plan, error) {
	return runOnce(call, o.Executable, "run the label "+o.Label+" of "+o.Image, []string{"container", "runlabel", "--", o.Label, o.Image})
}

// runOnce plans a command whose effect we cannot know.
func runOnce(call *module.Call, executable, purpose string, args []string) (*module.Plan, error) {
	if call.Check {
		call.Result["skipped"], call.Result["msg"] = true, "check mode does not "+purpose
		return nil, nil
	}
	return &module.Plan{Changed: true, Apply: func() error {
		output, err := podman.New(call.Host, executable).Run(host.Command{Argv: args, Changes: true, Timeout: host.NoTimeout})
		if call.Result["stdout"], call.Result["stderr"] = output.Stdout, output.Stderr; err != nil {
			return fmt.Errorf("cannot %s: %w", purpose, err)
		}
		return nil
	}}, nil
}
