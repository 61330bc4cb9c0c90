package system

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/modules/facts"
)

// Hostname stands in for ansible.builtin.hostname.
var Hostname = &module.Module{
	Name: "hostname", Peers: []string{"ansible.builtin.hostname"}, InterpreterOnly: true,
	Summary:     "Set the host's name",
	Description: []string{"Under systemd and on Alpine, the name changes now and at boot. Elsewhere it changes at the next boot. `/etc/hosts` is not edited."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The name."},
		{Name: "use", Doc: "Whose way of naming a host to use. Unset, it is detected. Only those of Linux are served.", Choices: []string{
			"alpine", "debian", "freebsd", "generic", "macos", "macosx", "darwin", "openbsd", "openrc", "redhat", "sles", "solaris", "systemd",
		}},
	},
	Examples: `
- name: Name the host
  ansible.builtin.hostname:
    name: web1
`,
	Returns: []module.Return{
		{Name: "name", Type: option.Str, Doc: "The `name` option."},
		{Name: "ansible_facts", Type: option.Dict, Doc: "The facts `hostname`, `nodename`, `fqdn` and `domain`."},
	},
	Logic: module.Converges(setHostname),
}

const kernelHostname = "/proc/sys/kernel/hostname"

type hostnameTask struct {
	Name, Use string

	call *module.Call
}

func (t *hostnameTask) Validate() error {
	if err := conffile.OneLine(map[string]*string{"name": &t.Name}); err != nil {
		return err
	}
	// Some of the files are shell scripts.
	if t.Name == "" || strings.HasPrefix(t.Name, "-") || strings.ContainsAny(t.Name, " \t\"'`$\\#;&|<>()") {
		return fmt.Errorf("%q is not a host name; use letters, digits, hyphens and dots", t.Name)
	}
	return nil
}

func setHostname(call *module.Call, t *hostnameTask) error {
	t.call, t.Use = call, cmp.Or(t.Use, detectHostnameStyle(call.Host))
	if _, err := call.Converge(converge.Resource{Kind: "host name", Scope: "hostname", Plan: t.plan, Undoers: []converge.AnyUndoer{file.Undoer}}); err != nil {
		return err
	}
	short, _, _ := strings.Cut(t.Name, ".")
	full := facts.FullName(call.Host, readSetting(call.Host, kernelHostname))
	_, domain, _ := strings.Cut(full, ".")
	call.Result["name"] = t.Name
	call.Result["ansible_facts"] = map[string]string{"ansible_hostname": short, "ansible_nodename": t.Name, "ansible_fqdn": full, "ansible_domain": domain}
	return nil
}

func detectHostnameStyle(h *host.Host) string {
	switch {
	case systemd.Booted(h):
		return "systemd"
	case fileattr.Exists(h.Path("/etc/alpine-release")):
		return "alpine"
	case fileattr.Exists(h.Path("/etc/gentoo-release")):
		return "openrc"
	case strings.Contains("\n"+readSetting(h, "/etc/sysconfig/network"), "\nHOSTNAME="):
		return "redhat"
	}
	return "file"
}

func (t *hostnameTask) plan() (*converge.Change, error) {
	h := t.call.Host
	path, key, line := "/etc/hostname", "", t.Name
	switch t.Use {
	case "systemd", "debian", "alpine", "file":
	case "sles":
		path = "/etc/HOSTNAME"
	case "redhat":
		path, key, line = "/etc/sysconfig/network", "HOSTNAME", "HOSTNAME="+t.Name
	case "openrc":
		path, key, line = "/etc/conf.d/hostname", "hostname", `hostname="`+t.Name+`"`
	default:
		return nil, module.NotServed("gopack does not support use: %s", t.Use)
	}
	conf, err := conffile.Read(h.Path(path))
	if err != nil {
		return nil, err
	}
	isName, nameOf := isPlainSetting, strings.TrimSpace
	if key != "" {
		isName, nameOf = assigns(key), assigned
	}
	stored := ""
	if i := conf.Index(isName); i >= 0 {
		stored = nameOf(conf.Lines[i].Text)
	}
	running := stored
	if t.Use == "systemd" || t.Use == "debian" || t.Use == "alpine" {
		running = readSetting(h, kernelHostname)
	}
	before := running
	if running == t.Name {
		if before = stored; stored == t.Name {
			return nil, nil
		}
	}
	change := &converge.Change{Diffs: []converge.Diff{{Before: "hostname = " + before + "\n", After: "hostname = " + t.Name + "\n"}}}
	if t.Use == "systemd" || t.Use == "debian" {
		return change, t.planHostnamectl(change, stored, running)
	}
	if stored != t.Name {
		conf.Set(isName, line)
	}
	// In a container the file is often a bind mount.
	written, err := conf.Plan(h, file.File{Attributes: fileattr.Wanted{UnsafeWrites: true}, Undoable: true})
	if err != nil {
		return nil, err
	}
	if change.Steps = written.Steps; running != t.Name && t.Use == "alpine" {
		change.Steps = append(change.Steps, converge.Command(h, "", command("hostname", t.Name)))
	}
	return change, nil
}

func (t *hostnameTask) planHostnamectl(change *converge.Change, stored, running string) error {
	const longest = 64
	if len(t.Name) > longest {
		return errors.New("name cannot be longer than 64 characters on systemd servers")
	}
	if stored != t.Name {
		change.Steps = append(change.Steps, converge.Command(t.call.Host, "", command("hostnamectl", "--pretty", "--static", "set-hostname", t.Name)))
	}
	if running != t.Name {
		change.Steps = append(change.Steps, converge.Command(t.call.Host, "", command("hostnamectl", "--transient", "set-hostname", t.Name)))
	}
	return t.call.Require("hostnamectl")
}
