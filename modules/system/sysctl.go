package system

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// Sysctl stands in for ansible.posix.sysctl.
var Sysctl = &module.Module{
	Name: "sysctl", Peers: []string{"ansible.posix.sysctl"}, InterpreterOnly: true,
	Summary:     "Set a kernel parameter, now and at boot",
	Description: []string{"Keeps one line in a sysctl file. If the kernel refuses the file, the line and the parameter are put back."},
	Options: option.Table{
		{Name: "name", Aliases: []string{"key"}, Required: true, Doc: "The parameter, such as `net.ipv4.ip_forward`."},
		{Name: "value", Aliases: []string{"val"}, Doc: "Its value. Words such as `yes` and `off` are written as 1 and 0."},
		stateOption("Whether the file has a line for the parameter."),
		{Name: "reload", Type: option.Bool, Default: true, Doc: "Load the whole file after a change, or if the kernel has another value."},
		{Name: "sysctl_set", Type: option.Bool, Default: false, Doc: "Give the kernel this one value, whatever `reload` says."},
		{Name: "ignoreerrors", Type: option.Bool, Default: false, Doc: "Accept parameters that the kernel does not know."},
		{Name: "sysctl_file", Type: option.Path, Default: "/etc/sysctl.conf", Doc: "The file to edit."},
	},
	Rules: []option.Rule{option.NeedsIf("state", "present", "value")},
	Examples: `
- name: Forward packets
  ansible.posix.sysctl:
    name: net.ipv4.ip_forward
    value: "1"
    sysctl_file: /etc/sysctl.d/60-router.conf
`,
	Logic: module.Converges(setSysctl),
}

type sysctlTask struct {
	Name, Value, State, SysctlFile  string
	Reload, SysctlSet, IgnoreErrors bool

	host *host.Host
}

func (t *sysctlTask) Validate() error {
	t.Name, t.Value = strings.TrimSpace(t.Name), strings.TrimSpace(t.Value)
	if truth, isBool := option.Convert(option.Bool, t.Value); isBool {
		t.Value = map[any]string{true: "1", false: "0"}[truth]
	}
	switch {
	case t.Name == "":
		return errors.New("name cannot be blank")
	case t.State == "present" && t.Value == "":
		return errors.New("value cannot be blank")
	case strings.Contains(t.Name, "=") || strings.ContainsAny(t.Name[:1], "#;") || !filepath.IsLocal(parameterPath(t.Name)):
		return fmt.Errorf("%q is not the name of a kernel parameter", t.Name)
	}
	return conffile.OneLine(map[string]*string{"name": &t.Name, "value": &t.Value})
}

func setSysctl(call *module.Call, t *sysctlTask) error {
	t.host = call.Host
	resource := file.Resource(fileattr.Follow(t.SysctlFile), func() (*converge.Change, error) {
		change, err := t.plan()
		if err == nil && len(change.Steps) > 0 && (t.Reload || t.SysctlSet) {
			err = call.Require("sysctl")
		}
		return change, err
	})
	resource.Undoers = append(resource.Undoers, kernelUndoer)
	_, err := call.Converge(resource)
	return err
}

func (t *sysctlTask) plan() (*converge.Change, error) {
	conf, err := conffile.Read(t.SysctlFile)
	if err != nil {
		return nil, err
	}
	t.edit(conf)
	change, err := conf.Plan(t.host, file.File{Undoable: t.Reload})
	if err != nil {
		return nil, err
	}
	live, differs := t.liveValues()
	if differs && t.SysctlSet {
		// The kernel goes first, so that a value which it refuses never reaches the file.
		set := t.sysctl("setting "+t.Name+" failed", live, "-w", strings.TrimPrefix(t.Name, "-")+"="+t.Value)
		change.Steps = slices.Insert(change.Steps, 0, set)
	}
	if t.Reload && (differs || conf.Changed()) {
		change.Steps = append(change.Steps, t.sysctl("Failed to reload sysctl", live, "-p", t.SysctlFile))
	}
	return change, nil
}

func (t *sysctlTask) edit(conf *conffile.File) {
	wanted := parameterPath(t.Name)
	isOurs := func(line string) bool {
		name, _, found := strings.Cut(line, "=")
		return found && parameterPath(strings.TrimSpace(name)) == wanted
	}
	if t.State == "absent" {
		conf.Delete(isOurs)
		return
	}
	// Of several lines for one parameter, the last counts.
	for _, line := range slices.Backward(conf.Lines) {
		if isOurs(line.Text) {
			if _, text, _ := strings.Cut(line.Text, "="); sameWords(text, t.Value) {
				return
			}
			break
		}
	}
	conf.Set(isOurs, t.Name+"="+t.Value)
}

// parameterPath returns a parameter's path below /proc/sys. In the dotted form a slash stands for a dot, as in
// net.ipv4.conf.eth0/10.forwarding. A leading dash only tells sysctl to ignore errors.
func parameterPath(name string) string {
	name = strings.TrimPrefix(name, "-")
	if first := strings.IndexAny(name, "./"); first >= 0 && name[first] == '/' {
		return strings.TrimPrefix(name, "/")
	}
	return strings.Map(func(c rune) rune {
		switch c {
		case '.':
			return '/'
		case '/':
			return '.'
		}
		return c
	}, name)
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// kernelValues holds values by their path. A name with a wildcard stands for several.
type kernelValues map[string]string

// liveValues returns what the kernel has, and whether it needs to be told the task's value.
func (t *sysctlTask) liveValues() (live kernelValues, differs bool) {
	live = kernelValues{}
	if t.State == "absent" {
		return live, false
	}
	paths, _ := fs.Glob(os.DirFS(t.host.Path("/proc/sys")), parameterPath(t.Name))
	for _, path := range paths {
		path = t.host.Path("/proc/sys/" + path)
		content, err := os.ReadFile(path)
		if err == nil {
			live[path] = string(content)
		}
		differs = differs || err != nil || !sameWords(string(content), t.Value)
	}
	mayBeUnknown := t.IgnoreErrors || strings.HasPrefix(t.Name, "-")
	return live, differs || (len(paths) == 0 && !mayBeUnknown)
}

// sysctl returns a step that runs the program. It counts as a change unless the parameter is seen to stay as it was.
func (t *sysctlTask) sysctl(failure string, before kernelValues, arguments ...string) converge.Step {
	if t.IgnoreErrors {
		arguments = slices.Insert(arguments, 0, "-e")
	}
	return converge.Step{Undo: kernelUndoer.Saving(before), Do: func() error {
		output, err := t.host.Run(changing(append([]string{"sysctl"}, arguments...)...))
		// Some versions exit with 0 after these errors.
		refused := regexp.MustCompile(`(?m)^sysctl: setting key "[^"]+": (Invalid argument|Read-only file system)$`)
		if exited(err) || refused.MatchString(output.Stderr) {
			return fmt.Errorf("%s: %s", failure, output.Reason())
		}
		if after, _ := t.liveValues(); err == nil && len(before) > 0 && maps.Equal(before, after) {
			return converge.ErrUnchanged
		}
		return err
	}}
}

var kernelUndoer = converge.Undoer[kernelValues]{Kind: "sysctl", Undo: func(saved kernelValues) (restored string, err error) {
	for path, old := range saved {
		if now, readErr := os.ReadFile(path); readErr == nil && string(now) != old {
			restored, err = "The kernel has its old value again", errors.Join(err, os.WriteFile(path, []byte(old), 0))
		}
	}
	return restored, converge.LeftChanged(err)
}}
