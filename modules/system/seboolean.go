package system

import (
	"errors"
	"fmt"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
)

// SEBoolean stands in for ansible.posix.seboolean.
var SEBoolean = &module.Module{
	Name: "seboolean", Peers: []string{"ansible.posix.seboolean"}, InterpreterOnly: true,
	Summary:     "Turn one of SELinux's booleans on or off",
	Description: []string{"Runs `setsebool`. A persistent value is recorded once, even if it is the policy's default."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The boolean."},
		{Name: "state", Type: option.Bool, Required: true, Doc: "Its value."},
		{Name: "persistent", Type: option.Bool, Default: false, Doc: "Keep the value after a reboot."},
		{Name: "ignore_selinux_state", Type: option.Bool, Default: false, Doc: "Do not fail where SELinux is off, as in an image that is being built."},
	},
	Examples: `
- name: Let the web server reach the application
  ansible.posix.seboolean:
    name: httpd_can_network_connect
    state: true
    persistent: true
`,
	Returns: []module.Return{
		{Name: "name", Type: option.Str, Doc: "The `name` option."},
		{Name: "state", Type: option.Bool, Doc: "The `state` option."},
		{Name: "persistent", Type: option.Bool, Doc: "The `persistent` option."},
	},
	Logic: module.Converges(setSEBoolean),
}

type seBooleanTask struct {
	Name                                  string
	State, Persistent, IgnoreSELinuxState bool
}

func (t *seBooleanTask) Validate() error {
	if t.Name == "" || strings.HasPrefix(t.Name, "-") || strings.ContainsAny(t.Name, "/= \t\r\n") {
		return fmt.Errorf("%q is not the name of a boolean", t.Name)
	}
	return nil
}

func setSEBoolean(call *module.Call, t *seBooleanTask) error {
	if selinuxMode(call.Host) == "disabled" && !t.IgnoreSELinuxState {
		return errors.New("SELinux is disabled on this host.") //nolint:staticcheck // Plays match the peer's wording.
	}
	call.Result["name"], call.Result["state"], call.Result["persistent"] = t.Name, t.State, t.Persistent
	_, err := call.Converge(converge.Resource{Kind: "SELinux boolean", Name: t.Name, Scope: "seboolean", Plan: func() (*converge.Change, error) {
		return t.plan(call.Host)
	}})
	return err
}

func (t *seBooleanTask) plan(h *host.Host) (*converge.Change, error) {
	name, policy, wanted := t.Name, selinuxPolicy(h), map[bool]string{true: "1", false: "0"}[t.State]
	// The policy lists the former names of its booleans.
	for line := range strings.Lines(readSetting(h, "/etc/selinux/"+policy+"/booleans.subs_dist")) {
		if names := strings.Fields(line); len(names) == 2 && names[0] == t.Name {
			name = names[1]
		}
	}
	change, argv := &converge.Change{}, []string{"setsebool", name, wanted}
	if selinuxMode(h) != "disabled" {
		// The file holds the active value, and then the pending one.
		active, _, known := strings.Cut(readSetting(h, "/sys/fs/selinux/booleans/"+name), " ")
		if !known {
			return nil, fmt.Errorf("SELinux boolean %s is not defined in the policy", name)
		} else if active != wanted {
			change.Differences.Add("state", active == "1", t.State)
		}
	}
	if t.Persistent && storedBoolean(h, policy, name) != wanted {
		change.Differences.Add("persistent", nil, t.State)
		argv = []string{"setsebool", "-P", name, wanted}
	}
	if len(change.Differences) > 0 {
		change.Steps = []converge.Step{converge.Command(h, "", command(argv...))}
	}
	return change, nil
}

// storedBoolean returns the value that `setsebool -P` has recorded, or "". Red Hat 7 keeps the store in /etc.
func storedBoolean(h *host.Host, policy, name string) string {
	for _, store := range []string{"/var/lib/selinux/", "/etc/selinux/"} {
		for line := range strings.Lines(readSetting(h, store+policy+"/active/booleans.local")) {
			if assigns(name)(line) {
				return assigned(line)
			}
		}
	}
	return ""
}
