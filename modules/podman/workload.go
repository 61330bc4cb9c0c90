package podman

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
)

// What containers and pods have in common.

// workloadReturns are the keys that containers and pods share.
var workloadReturns = []module.Return{
	{Name: "actions", Type: option.List, Doc: "What was done, such as `started NAME`, `recreated NAME` or `deleted NAME`."},
	{Name: "podman_actions", Type: option.List, Doc: "What was done, as `podman` commands. The steps that make a replacement safe are left out."},
	{Name: "stdout", Doc: "What the main command printed."},
	{Name: "stderr", Doc: "What the main command printed as errors."},
	{Name: "podman_version", When: "with `debug`", Doc: "Podman's version."},
}

var singleWorkloadReturns = slices.Concat(workloadReturns, quadletReturns, []module.Return{
	{Name: "reason", When: "on a replacement", Doc: "Why it was replaced, such as `env, image changed`."},
	{Name: "podman_systemd", Type: option.Dict, Doc: "The units that `generate_systemd` asked for, by name."},
	{Name: "podman_quadlet", Doc: "The Quadlet file that the task's options would give."},
})

// reportNothingDone gives the keys that playbooks read the values that they have when nothing was done.
func reportNothingDone(result module.Result, kind string) {
	result[kind], result["podman_systemd"] = map[string]any{}, map[string]any{}
	result["actions"], result["podman_actions"] = []string{}, []string{}
	result["stdout"], result["stderr"] = "", ""
}

func checkWorkloadName(kind, name string) error {
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || !strings.Contains(first, name[:1]) || strings.Trim(name, first+"_.-") != "" {
		return fmt.Errorf("%q cannot be the name of a %s: Podman takes letters, digits, `_`, `.` and `-`, with a letter or digit first", name, kind)
	}
	return nil
}

// checkQuadletState refuses `quadlet_state` where it has no meaning. A removal ignores it, like the other settings.
func checkQuadletState(args option.Args) error {
	if args.String("state") == "absent" {
		return nil
	}
	return refuseQuadletState(args)
}

// reportExtras adds the return keys that do not depend on what the task does.
func reportExtras(call *module.Call, podman *engine, args option.Args, result module.Result, quadlet func() quadletKind) (err error) {
	kind := quadlet()
	// Options that no Quadlet file can express are no fault in a task that asks for none.
	result["podman_quadlet"] = ""
	if path, err := quadletPath(args, kind.name); err == nil {
		text := &quadletText{args: args, dir: filepath.Dir(path), filename: filepath.Base(path), asPeer: call.AsPeer}
		if ours, _, err := text.render(kind); err == nil {
			result["podman_quadlet"] = ours
		}
	}
	if args.Bool("debug") {
		result["podman_version"], err = podman.version()
	}
	return err
}

// writeSystemdUnits serves `generate_systemd` once the container or pod is as wanted, and adds what it does to the plan.
func writeSystemdUnits(call *module.Call, podman *engine, args option.Args, result module.Result, plan *module.Plan) error {
	generated, files, err := planSystemdUnits(podman, args)
	if err != nil {
		return err
	}
	result["podman_systemd"] = generated
	plan.Changed, plan.Diffs = plan.Changed || files.Changed, append(plan.Diffs, files.Diffs...)
	if call.Check || files.Apply == nil {
		return nil
	}
	return files.Apply()
}
