package rpm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
)

// Ostree stands in for community.general.rpm_ostree_pkg.
var Ostree = &module.Module{
	Name:            "rpm_ostree_pkg",
	Peers:           []string{"community.general.rpm_ostree_pkg"},
	InterpreterOnly: true,
	Summary:         "Layer packages on Fedora CoreOS and its kin, or take them off",
	Description:     []string{"Drives `rpm-ostree`. A change takes effect at the next boot, unless `apply_live` is set."},
	Options: option.Table{
		{Name: "name", Aliases: []string{"pkg"}, Type: option.List, Elements: option.Str, Required: true, Doc: "The packages."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether they are layered."},
		toggle("apply_live", false, "Also add them to the running system."),
	},
	Examples: `
- name: Layer an editor
  community.general.rpm_ostree_pkg:
    name: vim-enhanced
    apply_live: true
`,
	Returns: []module.Return{
		{Name: "action", Type: option.Str, Doc: "`install` or `uninstall`."},
		{Name: "packages", Type: option.List, Doc: "The `name` option."},
		{Name: "cmd", Type: option.Str, Doc: "The command that makes the change."},
		{Name: "needs_reboot", Type: option.Bool, Doc: "Whether a new deployment waits for the next boot."},
		{Name: "rc", Type: option.Int, Doc: "0, or rpm-ostree's status if it failed."},
		manager.Stdout, manager.Stderr,
	},
	Logic: module.Converges(runOstree),
}

type ostreeOptions struct {
	Name      []string
	State     string
	ApplyLive bool
}

func (o *ostreeOptions) Validate() error { return manager.CheckNames(o.Name...) }

func runOstree(call *module.Call, o *ostreeOptions) error {
	present := o.State == "present"
	action, live := map[bool]string{true: "install", false: "uninstall"}[present], present && o.ApplyLive
	argv := slices.Concat([]string{"rpm-ostree", action}, manager.When(live, "--apply-live", "--assumeyes"),
		[]string{"--allow-inactive", "--idempotent", "--unchanged-exit-77"}, o.Name)
	result := call.Result
	result["action"], result["packages"], result["cmd"], result["rc"], result["stdout"], result["stderr"] = action, o.Name, strings.Join(argv, " "), 0, "", ""

	status, err := manager.Query(call.Host, "rpm-ostree", "status", "--json")
	if err != nil {
		return err
	}
	// The first deployment is the one that boots next.
	next := gjson.Get(status.Stdout, "deployments.0")
	pending := next.Exists() && !next.Get("booted").Bool()
	result["needs_reboot"] = pending && !live
	settled := !slices.ContainsFunc(o.Name, func(name string) bool { return isLayered(next, name) != present })
	if settled && (!live || !pending) {
		return nil
	}
	return manager.Converge(call, func() (bool, error) {
		result["needs_reboot"] = !live
		return !settled, nil
	}, func() (bool, error) {
		const unchanged = 77
		output, err := manager.Change(call.Host, argv...)
		manager.Report(call, output)
		if output.Status == unchanged {
			return false, nil
		} else if err != nil {
			result["rc"] = output.Status
			return false, fmt.Errorf("non-zero return code: %w", err)
		}
		result["needs_reboot"] = strings.Contains(output.Stdout, "Changes queued for next boot")
		return true, nil
	})
}

// isLayered looks for the name among what a deployment was asked for. A package that came from a file is listed with its version.
func isLayered(deployment gjson.Result, name string) bool {
	return slices.ContainsFunc(deployment.Get("requested-packages").Array(), func(item gjson.Result) bool { return item.Str == name }) ||
		slices.ContainsFunc(deployment.Get("requested-local-packages").Array(), func(item gjson.Result) bool {
			parts := strings.Split(item.Str, "-")
			return item.Str == name || strings.HasSuffix("/"+name, "/"+item.Str+".rpm") || strings.Join(parts[:max(0, len(parts)-2)], "-") == name
		})
}
