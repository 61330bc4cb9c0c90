package quadlet

import (
	"errors"
	"os"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/internal/rollout/unit"
)

// NamesFile reports that the task says where its Quadlet file is. Only such a task removes the file with `state: absent`.
func (o FileOptions) NamesFile() bool { return o.QuadletDir != "" || o.QuadletFilename != "" }

// WarnOfReturn says that a Quadlet file will make again what the task removes.
func WarnOfReturn(call *module.Call, kind, name, path string) {
	call.Warn("The Quadlet file %s will bring the %s %s back when its service next starts. "+
		"To remove the file too, give this task `quadlet_dir` or `quadlet_filename`.", path, kind, name)
}

// Remove ends a task with `state: absent` on a container, pod, network or volume. If a Quadlet
// file makes that resource, it removes the file and its service, or warns that they stay.
func Remove(call *module.Call, kind string, args option.Args) error {
	o, err := option.Read[taskOptions](args)
	if err != nil {
		return err
	}
	// A name that no file can have has no file.
	path, _ := o.path(call.Host, kind)
	content, err := os.ReadFile(path)
	if path == "" || err != nil && (!o.NamesFile() || !errors.Is(err, os.ErrPermission)) {
		return nil
	} else if err != nil {
		return err
	}
	text, section := string(content), strings.Trim(Kind{name: kind}.section(), "[]")
	switch names := systemd.Assignments(text, section, section+"Name"); {
	case len(names) > 0 && !slices.Contains(names, o.Name), len(names) == 0 && !o.NamesFile():
		// The file makes something of another name.
		return nil
	case !o.NamesFile():
		WarnOfReturn(call, kind, o.Name, path)
		return nil
	}
	return removeFile(call, path, text)
}

func removeFile(call *module.Call, path, text string) error {
	files := []file.File{{Path: path + authFileSuffix, Absent: true, Secret: true}, {Path: path + passphraseSuffix, Absent: true, Secret: true}}
	run := func(resource converge.Resource) error {
		plan := resource.Plan
		resource.Plan = func() (*converge.Change, error) {
			change, err := plan()
			if change != nil {
				hideCredentials(change.Diffs)
			}
			return change, err
		}
		_, err := call.Converge(resource)
		return err
	}
	isServed := false
	err := withTarget(call, path, func(manager *systemd.Manager, target *unit.Target) error {
		// If the generator does not read this file, a service of that name is somebody else's.
		u, err := manager.Unit(systemd.ServiceOf(target.Name, text))
		if isServed = err == nil && u.SourcePath != "" && fileattr.RealPath(u.SourcePath) == fileattr.RealPath(path); !isServed {
			return err
		}
		return run(target.Resource(planRemoval(target, text, files)))
	})
	if isServed || err != nil && !errors.Is(err, systemd.ErrNoUserManager) && !errors.Is(err, host.ErrMissing) {
		return err
	}
	return run(file.Resource(path, planFiles(call, append(files, file.File{Path: path, Absent: true}))))
}

func planRemoval(target *unit.Target, text string, companions []file.File) converge.Plan {
	return func() (*converge.Change, error) {
		planned, err := target.Plan(unit.Deployment{Content: &text, State: unit.Absent, Companions: companions})
		if err != nil {
			return nil, err
		}
		return &planned.Change, nil
	}
}

func planFiles(call *module.Call, files []file.File) converge.Plan {
	return func() (*converge.Change, error) {
		all := &converge.Change{}
		for _, f := range files {
			change, err := f.Plan(call.Host)
			if err != nil {
				return nil, err
			}
			all.Include(change)
		}
		return all, nil
	}
}
