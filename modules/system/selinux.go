package system

import (
	"cmp"
	"errors"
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
	"gopack/internal/rollout/file"
)

// SELinux stands in for ansible.posix.selinux.
var SELinux = &module.Module{
	Name: "selinux", Peers: []string{"ansible.posix.selinux"}, InterpreterOnly: true,
	Summary:     "Set SELinux's mode and policy",
	Description: []string{"Switches between enforcing and permissive at once. Turning SELinux on or off takes a reboot, which the task does not do."},
	Options: option.Table{
		{Name: "state", Required: true, Choices: []string{"enforcing", "permissive", "disabled"}, Doc: "The mode."},
		{Name: "policy", Doc: "The policy, such as `targeted`. Only `disabled` does without one."},
		{Name: "configfile", Aliases: []string{"conf", "file"}, Default: selinuxConfig, Doc: "The file to edit."},
		{Name: "update_kernel_param", Type: option.Bool, Default: false, Doc: "Also add or remove `selinux=0` in each boot entry, with `grubby`."},
	},
	Examples: `
- name: Enforce the usual policy
  ansible.posix.selinux:
    policy: targeted
    state: enforcing
`,
	Returns: []module.Return{
		{Name: "msg", Type: option.Str, Doc: "What was done."},
		{Name: "configfile", Type: option.Str, Doc: "The `configfile` option."},
		{Name: "policy", Type: option.Str, Doc: "The policy."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "reboot_required", Type: option.Bool, Doc: "Whether the mode holds only after a reboot."},
	},
	Logic: module.Converges(manageSELinux),
}

const (
	selinuxConfig  = "/etc/selinux/config"
	selinuxEnforce = "/sys/fs/selinux/enforce"
)

type selinuxTask struct {
	State, Policy, ConfigFile string
	UpdateKernelParam         bool

	call     *module.Call
	host     *host.Host
	messages []string
}

func (t *selinuxTask) Validate() error {
	if t.State != "disabled" && t.Policy == "" {
		return errors.New("Policy is required if state is not 'disabled'") //nolint:staticcheck // The peer's wording.
	}
	return conffile.OneLine(map[string]*string{"policy": &t.Policy})
}

// selinuxMode returns the running kernel's mode.
func selinuxMode(h *host.Host) string {
	return cmp.Or(map[string]string{"0": "permissive", "1": "enforcing"}[readSetting(h, selinuxEnforce)], "disabled")
}

// selinuxPolicy returns the policy that the system's own file names.
func selinuxPolicy(h *host.Host) string {
	conf, err := conffile.Read(h.Path(selinuxConfig))
	if err != nil {
		return "targeted"
	}
	return cmp.Or(valueOf(conf, "SELINUXTYPE"), "targeted")
}

// valueOf reads a setting as libselinux does, which takes neither quotes nor a space before the equals sign.
func valueOf(conf *conffile.File, name string) string {
	for _, line := range conf.Lines {
		if text, found := strings.CutPrefix(strings.TrimSpace(line.Text), name+"="); found {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

func manageSELinux(call *module.Call, t *selinuxTask) error {
	t.call, t.host = call, call.Host
	if !fileattr.Exists(t.ConfigFile) {
		return fmt.Errorf("Unable to find file %s. Is an SELinux policy installed?", t.ConfigFile) //nolint:staticcheck // The peer's wording.
	}
	_, err := call.Converge(file.Resource(fileattr.Follow(t.ConfigFile), t.plan))
	call.Result["msg"], call.Result["configfile"], call.Result["state"] = strings.Join(t.messages, ", "), t.ConfigFile, t.State
	return err
}

func (t *selinuxTask) changed(what, before, after string) {
	t.messages = append(t.messages, fmt.Sprintf("%s changed from '%s' to '%s'", what, before, after))
}

func (t *selinuxTask) plan() (*converge.Change, error) {
	conf, err := conffile.Read(t.ConfigFile)
	if err != nil {
		return nil, err
	}
	oldPolicy := valueOf(conf, "SELINUXTYPE")
	policy := cmp.Or(t.Policy, oldPolicy)
	t.messages, t.call.Result["policy"] = nil, policy
	if policy != oldPolicy {
		// A host does not boot with a policy that it lacks.
		if !filepath.IsLocal(policy) || !fileattr.Exists(t.host.Path("/etc/selinux/"+policy+"/policy")) {
			return nil, fmt.Errorf("Policy %s does not exist in /etc/selinux/", policy) //nolint:staticcheck // The peer's wording.
		}
		if running := selinuxPolicy(t.host); running != policy {
			t.changed("Running SELinux policy", running, policy)
		}
		t.changed("SELinux policy configuration in '"+t.ConfigFile+"'", oldPolicy, policy)
		conf.Set(assigns("SELINUXTYPE"), "SELINUXTYPE="+policy)
	}
	switchMode := t.planMode()
	if old := valueOf(conf, "SELINUX"); old != t.State {
		t.changed("Config SELinux state", old, t.State)
		conf.Set(assigns("SELINUX"), "SELINUX="+t.State)
	}
	change, err := conf.Plan(t.host, file.File{Undoable: true})
	if err == nil && t.UpdateKernelParam {
		err = t.planBootEntries(change)
	}
	if err == nil {
		change.Include(switchMode)
	}
	return change, err
}

func (t *selinuxTask) planMode() *converge.Change {
	running := selinuxMode(t.host)
	needsReboot := (running == "disabled") != (t.State == "disabled")
	if t.call.Result["reboot_required"] = needsReboot; needsReboot {
		t.call.Warn("Reboot is required to set SELinux state to '%s'", t.State)
	}
	// Until the reboot, permissive is as near as it gets to disabled.
	enforce := map[bool]string{true: "1", false: "0"}[t.State == "enforcing"]
	if running == "disabled" || enforce == readSetting(t.host, selinuxEnforce) {
		return nil
	}
	if !needsReboot {
		t.changed("SELinux state", running, t.State)
	}
	return converge.Do(func() error { return os.WriteFile(t.host.Path(selinuxEnforce), []byte(enforce), 0) })
}

func (t *selinuxTask) planBootEntries(change *converge.Change) error {
	output, err := t.host.Run(command("grubby", "--info=ALL"))
	if err != nil {
		return fmt.Errorf("update_kernel_param needs grubby: %w", err)
	}
	var states []string
	for line := range strings.Lines(output.Stdout) {
		if arguments, found := strings.CutPrefix(strings.TrimSpace(line), "args="); found {
			off := slices.Contains(strings.Fields(strings.Trim(arguments, `"`)), "selinux=0")
			states = append(states, map[bool]string{true: "disabled", false: "enabled"}[off])
		}
	}
	before, after, flag := "<inconsistent>", "enabled", "--remove-args"
	if t.State == "disabled" {
		after, flag = "disabled", "--args"
	}
	if states = slices.Compact(states); len(states) == 1 {
		before = states[0]
	}
	if before != after && len(states) > 0 {
		t.changed("Kernel SELinux state", before, after)
		change.Steps = append(change.Steps, converge.Command(t.host, "", command("grubby", "--update-kernel=ALL", flag, "selinux=0")))
	}
	return nil
}
