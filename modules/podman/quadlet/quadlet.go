// Package quadlet serves `state: quadlet` for containers, pods, networks, volumes and images.
// It writes the Quadlet file and, with `quadlet_state`, starts or stops the file's service.
package quadlet

import (
	"errors"
	"fmt"
	"path/filepath"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Task is one task with `state: quadlet`.
type Task struct {
	Kind Kind
	// Args are what the kind's rows turn into lines.
	Args   option.Args
	Client *podman.Client
	// CheckFlags is optional. It refuses the flags that Podman is too old for. The client reports the generator's version.
	CheckFlags func(client *podman.Client, flags map[string][]string) error
	// Wrap is optional. It is called before a service is started, to make room for what the service creates.
	Wrap func(Rollout) error
}

// Text returns the file that the task's options would give on the newest Podman. It starts no program.
// If no file can express the options, it returns "": that is no fault in a task that asks for no file.
func Text(call *module.Call, task Task) string {
	_, text, err := task.render(call, fixedRelease(noQuadlet))
	if err != nil {
		return ""
	}
	return text
}

// Check reports the faults of a task's options, and changes nothing.
func Check(call *module.Call, task Task) error {
	_, err := task.prepare(call)
	return err
}

// Converge brings the file, and perhaps its service, to the wanted state. It adds its return keys to the result.
func Converge(call *module.Call, task Task) error {
	file, err := task.prepare(call)
	if err != nil {
		return err
	}
	call.Result["quadlet_path"], call.Result["quadlet_service"] = file.path, systemd.ServiceOf(file.filename, file.text)
	var outcome converge.Outcome
	if file.options.QuadletState == "" {
		outcome, err = call.Converge(converge.Resource{Kind: "Quadlet file", Name: file.path, Plan: file.plan})
	} else {
		outcome, err = convergeService(call, task, file)
	}
	// The peer returns the file's change without --diff too, and plays read it.
	for _, diff := range outcome.Diffs {
		if diff.AfterHeader == file.path {
			call.Result["diff"] = diff
			break
		}
	}
	return err
}

func (t Task) render(call *module.Call, generator func() podmanRelease) (*renderer, string, error) {
	options, err := option.Read[taskOptions](t.Args)
	if err != nil {
		return nil, "", err
	}
	path, err := options.path(call.Host, t.Kind.name)
	if err != nil {
		return nil, "", err
	}
	rendered, text := renderer{
		kind: t.Kind, args: t.Args, options: options, dir: filepath.Dir(path), filename: filepath.Base(path), asPeer: call.AsPeer,
	}.render(generator)
	return rendered, text, rendered.err
}

// prepare renders the file for this host's generator.
func (t Task) prepare(call *module.Call) (*wantedFile, error) {
	r, text, err := t.render(call, hostRelease(call))
	if err != nil {
		return nil, err
	}
	if t.Kind.name == "container" && r.options.Image == "" && !r.options.mentions("Image=", "Rootfs=") {
		return nil, fmt.Errorf("the Quadlet file of container %s needs `image`", r.options.Name)
	}
	if r.options.SettleTime != nil && *r.options.SettleTime < 0 {
		return nil, errors.New("settle_time must not be negative")
	}
	if t.CheckFlags != nil {
		version := func() string {
			if r.generator() == noQuadlet {
				// Nothing is refused on a host without a generator.
				return "99.0"
			}
			return r.generator().String()
		}
		if err := t.CheckFlags(t.Client.WithVersion(version), r.flags); err != nil {
			return nil, err
		}
	}
	for _, warning := range r.warnings {
		call.Warn("%s", warning)
	}
	mode, err := fileattr.ParseMode(call.Host, r.options.QuadletFileMode)
	if err != nil {
		return nil, fmt.Errorf("quadlet_file_mode: %w", err)
	}
	return &wantedFile{renderer: r, call: call, path: filepath.Join(r.dir, r.filename), text: text, mode: mode}, nil
}
