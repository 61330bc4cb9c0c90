// Package secret is the module podman_secret.
package secret

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
	"gopack/modules/podman/resource"
	"gopack/modules/podman/versions"
)

// Module is podman_secret.
var Module = &module.Module{
	Name: "podman_secret", Peers: []string{"containers.podman.podman_secret"}, Group: "podman",
	Summary: "Manage a Podman secret",
	Description: []string{
		"Creates, replaces or removes a secret. The data go to Podman on its standard input, and the same bytes are no change.",
		"Containers keep the data that they were created with. `podman_container` sees that a secret was replaced.",
	},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The secret's name."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the secret exists."},
		{Name: "data", Secret: true, Doc: "The secret's data."},
		{Name: "path", Type: option.Path, Doc: "A file on the host that holds the data."},
		{Name: "env", Doc: "The name of an environment variable that holds the data."},
		{Name: "labels", Type: option.Dict, Doc: "The secret's labels."},
		{Name: "driver", Doc: "The driver that stores the data. Podman's default is `file`."},
		{Name: "driver_opts", Type: option.Dict, Doc: "The driver's options."},
		{Name: "skip_existing", Type: option.Bool, Default: false, Doc: "Leave a secret that exists as it is."},
		{Name: "force", Type: option.Bool, Default: false,
			Doc: "Replace a secret whose data cannot be read back to compare, as with drivers other than `file` before Podman 4.7."},
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `podman_version`. The data are never shown."},
		common.ExecutableOption,
	},
	Rules: []option.Rule{option.Exclusive("path", "env", "data")},
	Examples: `- name: Store the database's password
  gopack.core.podman_secret:
    name: db-password
    data: "{{ db_password }}"
`,
	Returns: resource.Returns,
	Logic:   module.Converges(run),
}

type options struct {
	resource.Options
	Data, Path, Env            *string
	Labels, DriverOpts         *value.Dict
	Driver                     string
	SkipExisting, Force, Debug bool
}

func (o *options) Validate() error { return o.CheckName("secret") }

type task struct {
	resource.Task
	*options
	// wantedData reads the data only once, since `path` may be a pipe.
	wantedData func() ([]byte, error)
	// oldData is what the secret held when this task planned to replace it.
	oldData []byte
	// reserved holds back room on the disk, for a repair of Podman's store.
	reserved []*os.File
}

func run(call *module.Call, o *options) error {
	t := &task{Task: resource.NewTask(call, "secret", o.Options), options: o}
	t.wantedData = sync.OnceValues(t.readWantedData)
	if err := common.ReportVersion(call.Result, t.Client, o.Debug); err != nil {
		return err
	}
	defer t.releaseRoom()
	_, err := t.Converge(t.plan, t.undoer(), t.storeUndoer())
	return err
}

func (t *task) find() (*podman.Secret, error) {
	found, err := podman.Inspect[podman.Secret](t.Client, "secret", t.Name)
	if found == nil || !podman.IsCalled(t.Name, found.Spec.Name, found.ID) {
		return nil, err
	}
	return found, nil
}

func (t *task) plan() (*converge.Change, error) {
	old, err := t.find()
	switch {
	case err != nil:
		return nil, err
	case t.State == "absent" && old != nil:
		return t.planRemoval(old)
	case t.State == "absent", old != nil && t.SkipExisting:
		return nil, nil
	}
	data, err := t.wantedData()
	if err != nil {
		return nil, err
	}
	args := createArgs(t.Name, t.Driver, common.Texts(t.DriverOpts), common.Texts(t.Labels))
	create := converge.Step{Action: "created " + t.Name, Commands: []string{t.Client.Line(args...)}, Do: func() error { return t.store(args, data) }}
	if old == nil {
		return resource.StateChange("absent", "present", t.guarded(create, nil, len(data))...), versions.CheckCommand(t.Client, args, nil)
	}

	if t.oldData, err = t.Client.SecretData(old); err != nil && !t.Force {
		return nil, fmt.Errorf("%w; set `force: true` to replace it on every run, or `skip_existing: true` to keep it", err)
	}
	differences := t.differences(old.Spec, data)
	if len(differences) == 0 {
		return nil, nil
	}
	if !bytes.Equal(t.oldData, data) {
		err = t.warnOfUsers("These containers use the secret %s, and keep its old data until they are replaced: %s.")
	}
	remove, saved := t.Step("", "secret", "rm", t.Name), &store{}
	remove.Undo, create.Action = t.undoOf(old, saved), "recreated "+t.Name
	steps := []converge.Step{t.guard(saved, old, len(data)), remove, create}
	return &converge.Change{Differences: differences, Steps: steps}, cmp.Or(err, versions.CheckCommand(t.Client, args, nil))
}

func (t *task) planRemoval(old *podman.Secret) (*converge.Change, error) {
	remove := t.Step("deleted "+t.Name, "secret", "rm", t.Name)
	if strings.HasPrefix(t.Name, "-") {
		// We make no such secret, but Podman can.
		remove = t.Step("deleted "+t.Name, "secret", "rm", "--", t.Name)
	}
	err := t.warnOfUsers("These containers use the secret %s, and cannot be made again without it: %s.")
	return resource.StateChange("present", "absent", t.guarded(remove, old, 0)...), err
}

func (t *task) store(args []string, data []byte) error {
	input, err := filledPipe(data)
	if err == nil {
		defer input.Close()
		// Another driver's programs may leave an agent behind, which must not get our lock.
		_, err = t.Client.Run(host.Command{Argv: args, Stdin: input, Changes: true, KeepLocks: cmp.Or(t.Driver, "file") == "file"})
	}
	if err != nil {
		return fmt.Errorf("cannot store secret %s: %w", t.Name, err)
	}
	return nil
}

// filledPipe returns a pipe that already holds the data. If we were killed while writing, Podman would store a part of them.
func filledPipe(data []byte) (io.ReadCloser, error) {
	const setPipeSize = 1031 // Linux's F_SETPIPE_SZ
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if _, err := unix.FcntlInt(writer.Fd(), setPipeSize, len(data)); err != nil {
		return io.NopCloser(bytes.NewReader(data)), reader.Close()
	}
	_, err = writer.Write(data)
	return reader, err
}

func (t *task) readWantedData() (data []byte, err error) {
	const podmanLimit = 512000
	switch {
	case t.Data != nil:
		data = []byte(*t.Data)
	case t.Env != nil:
		text, set := t.Call.Host.LookupEnv(*t.Env)
		if !set {
			return nil, fmt.Errorf("the environment variable %s, which `env` names, is not set", *t.Env)
		}
		data = []byte(text)
	case t.Path != nil:
		file, err := os.Open(t.Call.Host.Abs(*t.Path))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(file, podmanLimit))
			_ = file.Close()
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the secret's data: %w", err)
		}
	default:
		return nil, errors.New("state is present but any of the following are missing: path, env, data")
	}
	if len(data) == 0 || len(data) >= podmanLimit {
		return nil, fmt.Errorf("the secret's data must not be empty, and must be under %d bytes", podmanLimit)
	}
	return data, nil
}

func createArgs(name, driver string, options, labels map[string]string) []string {
	argv := []string{"secret", "create"}
	if driver != "" {
		argv = append(argv, "--driver", driver)
	}
	for _, pair := range common.Pairs(options) {
		// Podman reads the flag as CSV if it holds a second equals sign, and otherwise strips quotes off its ends.
		// Giving the pair twice, in quotes, always makes it CSV.
		if strings.Count(pair, "=") > 1 || strings.HasSuffix(pair, `"`) {
			field := `"` + strings.ReplaceAll(pair, `"`, `""`) + `"`
			pair = field + "," + field
		}
		argv = append(argv, "--driver-opts", pair)
	}
	return slices.Concat(argv, common.EachWithFlag("--label", common.Pairs(labels)...), []string{name, "-"})
}

func (t *task) differences(old podman.SecretSpec, data []byte) (differences converge.Differences) {
	if t.Driver != "" && old.Driver.Name != t.Driver {
		differences.Add("driver", old.Driver.Name, t.Driver)
	}
	compare := func(name string, have map[string]string, wanted *value.Dict, onlyGiven bool) {
		before, after := map[string]string{}, common.Texts(wanted)
		for key, text := range have {
			if _, given := after[key]; given || !onlyGiven {
				before[key] = text
			}
		}
		if !maps.Equal(before, after) {
			differences.Add(name, before, after)
		}
	}
	// Podman adds driver options of its own, from containers.conf.
	compare("driver_opts", old.Driver.Options, t.DriverOpts, true)
	compare("labels", old.Labels, t.Labels, t.Call.AsPeer)
	if !bytes.Equal(t.oldData, data) {
		differences.Add("data", "<secret>", "<different-secret>")
	}
	return differences
}
