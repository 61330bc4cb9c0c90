package quadlet

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

// Table holds the options that every module with `state: quadlet` has.
var Table = option.Table{
	{Name: "quadlet_dir", Type: option.Path,
		Doc: "The folder for the Quadlet file. Unset, it is `/etc/containers/systemd` for root and `~/.config/containers/systemd` for others. " +
			"With this or `quadlet_filename`, `state: absent` removes the file and its service too."},
	{Name: "quadlet_filename", Doc: "The Quadlet file's name, with or without its extension. Unset, it comes from `name`."},
	{Name: "quadlet_file_mode", Type: option.Raw,
		Doc: "The Quadlet file's mode, octal or symbolic. Unset, a new file gets `0640` and an existing one keeps its own."},
	{Name: "quadlet_options", Type: option.List, Elements: option.Str, SecretsIn: common.PasswordsInArguments,
		Doc: "Lines to add to the Quadlet file, as they are. They may open sections such as `[Install]`. Quadlet's own keys go in the main section."},
	{Name: "quadlet_state", Choices: []string{"started", "stopped"},
		Doc: "With `state: quadlet`, also reload systemd and start or stop the service. A running service is restarted on a change, " +
			"and the old file is put back if it then fails. Unset, only the file is written."},
}

// ContainerTable is Table for a container, which can be asked to be healthy.
func ContainerTable() option.Table {
	table := slices.Clone(Table)
	state := table.Find("quadlet_state")
	state.Choices = []string{"started", "healthy", "stopped"}
	state.Doc += " `healthy` is `started`, and the container's health check must pass too."
	return table
}

// Returns holds the return keys of `state: quadlet`.
var Returns = []module.Return{
	{Name: "quadlet_path", When: "with `state: quadlet`", Doc: "The Quadlet file."},
	{Name: "quadlet_service", When: "with `state: quadlet`", Doc: "The service that systemd makes from it."},
}

// FileOptions is embedded in the options of a module whose table includes Table.
type FileOptions struct {
	QuadletDir, QuadletFilename, QuadletState string
	QuadletFileMode                           any
	QuadletOptions                            []string
}

// CheckState refuses `quadlet_state` where it has no meaning. A removal ignores it, as it ignores the other settings.
func (o FileOptions) CheckState(state string) error {
	if o.QuadletState != "" && state != "quadlet" && state != "absent" {
		return fmt.Errorf("quadlet_state needs `state: quadlet`, but state is %s", state)
	}
	return nil
}

// mentions reports whether `quadlet_options` holds one of the texts.
func (o FileOptions) mentions(texts ...string) bool {
	lines := strings.Join(o.QuadletOptions, "\n")
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(lines, text) })
}

// taskOptions holds the options that do more than become lines of the file. One that a module lacks stays empty.
type taskOptions struct {
	FileOptions
	Name, Image, RestartPolicy     string
	Recreate, ForceRestart, Rootfs bool
	// Pull is a policy for a container, and a boolean for an image.
	Pull                     any
	CmdArgs, EnvFile         []string
	LabelFile, DecryptionKey string
	SettleTime               *time.Duration
}

// path returns where the task's file belongs.
func (o *taskOptions) path(h *host.Host, kind string) (string, error) {
	dir := o.QuadletDir
	if dir == "" && h.UID == 0 {
		dir = h.Path("/etc/containers/systemd")
	} else if dir == "" {
		dir = h.ExpandPath("~/.config/containers/systemd")
	}
	name := o.Name
	if kind == "image" || kind == "build" {
		name, _, _ = strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
		name, _, _ = strings.Cut(name, "@")
	}
	if o.QuadletFilename != "" {
		name = strings.TrimSuffix(o.QuadletFilename, "."+kind)
	} else if strings.Contains(name, "/") {
		return "", fmt.Errorf("the name %q cannot be a file's: it holds a slash", name)
	}
	if name == "" || !isBareWord(filepath.Base(name)) {
		return "", fmt.Errorf("%q cannot name a Quadlet file: systemd takes no blanks, quotes or control characters in a unit's name", name)
	}
	if filepath.IsAbs(name) {
		dir = ""
	}
	return h.Abs(filepath.Join(dir, name+"."+kind)), nil
}
