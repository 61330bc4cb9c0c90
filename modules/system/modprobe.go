package system

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/rollout/file"
)

// Modprobe stands in for community.general.modprobe.
var Modprobe = &module.Module{
	Name: "modprobe", Peers: []string{"community.general.modprobe"}, InterpreterOnly: true,
	Summary:     "Load or unload a kernel module",
	Description: []string{"A module that is built into the kernel counts as loaded."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The module."},
		stateOption("Whether it is loaded now."),
		{Name: "params", Default: "", Doc: "Its parameters, as `NAME=value` with spaces between them. A module that is loaded already keeps its own."},
		{Name: "persistent", Default: "disabled", Choices: []string{"disabled", "present", "absent"},
			Doc: "Whether `/etc/modules-load.d` and `/etc/modprobe.d` load it at boot with `params`. With `disabled` they are left alone."},
	},
	Examples: `
- name: Filter bridged traffic
  community.general.modprobe:
    name: br_netfilter
    persistent: present
`,
	Returns: []module.Return{
		{Name: "name", Type: option.Str, Doc: "The `name` option."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "params", Type: option.Str, Doc: "The `params` option."},
	},
	Logic: module.Converges(manageKernelModule),
}

type modprobeTask struct {
	Name, State, Params, Persistent string

	call *module.Call
	host *host.Host
}

func (t *modprobeTask) Validate() error {
	if t.Name == "" || strings.HasPrefix(t.Name, "-") || strings.ContainsAny(t.Name, "/ \t\r\n#") {
		return fmt.Errorf("%q is not the name of a kernel module", t.Name)
	}
	return nil
}

func manageKernelModule(call *module.Call, t *modprobeTask) error {
	t.call, t.host = call, call.Host
	if err := call.Require("modprobe"); err != nil {
		return err
	}
	call.Result["name"], call.Result["state"], call.Result["params"] = t.Name, t.State, t.Params
	_, err := call.Converge(converge.Resource{Kind: "kernel modules", Scope: "modprobe", Plan: t.plan, Undoers: []converge.AnyUndoer{file.Undoer}})
	return err
}

func (t *modprobeTask) plan() (*converge.Change, error) {
	change := &converge.Change{}
	if err := t.planKernel(change); err != nil || t.Persistent == "disabled" {
		return change, err
	}
	var loading, options []string
	if t.Persistent == "present" {
		loading = []string{t.Name}
		for parameter := range strings.FieldsSeq(t.Params) {
			options = append(options, "options "+t.Name+" "+parameter)
		}
	}
	err := t.planFolder(change, "/etc/modules-load.d", loading, func(words []string) bool { return len(words) == 1 && t.isNamed(words[0]) })
	if err != nil {
		return nil, err
	}
	// A line with several parameters was written by somebody else, and is left alone.
	return change, t.planFolder(change, "/etc/modprobe.d", options, func(words []string) bool {
		return len(words) == 3 && words[0] == "options" && t.isNamed(words[1])
	})
}

// isNamed compares names as the kernel does, to which a hyphen is an underscore.
func (t *modprobeTask) isNamed(name string) bool {
	return strings.ReplaceAll(name, "-", "_") == strings.ReplaceAll(t.Name, "-", "_")
}

func (t *modprobeTask) loaded() (bool, error) {
	modules, err := os.ReadFile(t.host.Path("/proc/modules"))
	for line := range strings.Lines(string(modules)) {
		if name, _, _ := strings.Cut(line, " "); t.isNamed(name) {
			return true, nil
		}
	}
	builtIn := readSetting(t.host, "/lib/modules/"+readSetting(t.host, "/proc/sys/kernel/osrelease")+"/modules.builtin")
	for path := range strings.FieldsSeq(builtIn) {
		if t.isNamed(strings.TrimSuffix(filepath.Base(path), ".ko")) {
			return true, nil
		}
	}
	if err != nil {
		return false, fmt.Errorf("cannot tell which modules are loaded: %w", err)
	}
	return false, nil
}

func (t *modprobeTask) planKernel(change *converge.Change) error {
	loaded, err := t.loaded()
	if err != nil || loaded == (t.State == "present") {
		return err
	}
	arguments := []string{"-r", t.Name}
	if !loaded {
		parameters, err := shellwords.Split(t.Params)
		if err != nil {
			return fmt.Errorf("cannot split params into words: %w", err)
		}
		arguments = append([]string{t.Name}, parameters...)
	}
	change.Add("", func() error {
		if err := t.modprobe(changing(append([]string{"modprobe"}, arguments...)...)); err != nil {
			return err
		}
		if now, _ := t.loaded(); now == loaded {
			t.call.Warn("modprobe succeeded, but /proc/modules shows no change for %s. It may be an alias of another module.", t.Name)
			return converge.ErrUnchanged
		}
		return nil
	})
	if t.call.Check {
		return t.modprobe(command(append([]string{"modprobe", "-n"}, arguments...)...))
	}
	return nil
}

func (t *modprobeTask) modprobe(c host.Command) error {
	output, err := t.host.Run(c)
	if exited(err) {
		t.call.Result["rc"], t.call.Result["stdout"], t.call.Result["stderr"] = output.Status, output.Stdout, output.Stderr
	}
	return err
}

// planFolder makes the module's lines in a folder's files the wanted ones. New lines go into NAME.conf. Old ones become comments.
func (t *modprobeTask) planFolder(change *converge.Change, folder string, wanted []string, isOurs func(words []string) bool) error {
	own := t.host.Path(folder + "/" + t.Name + ".conf")
	paths, _ := filepath.Glob(t.host.Path(folder + "/*.conf"))
	// A link to /dev/null hides a file of the distribution's.
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == own || fileattr.CheckReplaceable(fileattr.Follow(path)) != nil })
	wordsOf := func(line string) []string {
		return strings.Fields(line[:strings.IndexAny(line+"#", "#;")])
	}
	var files []*conffile.File
	var found []string
	for _, path := range append(paths, own) {
		conf, err := conffile.Read(path)
		if err != nil {
			return err
		}
		files = append(files, conf)
		for _, line := range conf.Lines {
			if words := wordsOf(line.Text); isOurs(words) {
				words[slices.IndexFunc(words, t.isNamed)] = t.Name
				found = append(found, strings.Join(words, " "))
			}
		}
	}
	asSet := func(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }
	if slices.Equal(asSet(found), asSet(wanted)) {
		return nil
	}
	if ownFile := files[len(files)-1]; t.Persistent == "present" {
		ownFile.Delete(func(line string) bool { return isOurs(wordsOf(line)) })
	}
	for n, conf := range files {
		for i, line := range conf.Lines {
			if isOurs(wordsOf(line.Text)) {
				conf.Lines[i].Text = "#" + line.Text
			}
		}
		if n == len(files)-1 {
			conf.Insert(len(conf.Lines), wanted...)
		}
		written, err := conf.Plan(t.host, file.File{Undoable: true})
		if err != nil {
			return err
		}
		change.Include(written)
	}
	return nil
}
