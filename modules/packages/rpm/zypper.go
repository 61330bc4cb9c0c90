package rpm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
)

// Zypper stands in for community.general.zypper.
var Zypper = &module.Module{
	Name:            "zypper",
	Peers:           []string{"community.general.zypper"},
	InterpreterOnly: true,
	Summary:         "Install, upgrade or remove packages on SUSE, also for `package`",
	Description:     []string{"Drives `zypper`, through `transactional-update` where the root is read-only. A task with nothing to do is answered from RPM's database."},
	Options: option.Table{
		{Name: "name", Aliases: []string{"pkg"}, Type: option.List, Elements: option.Str, Required: true,
			Doc: "Packages, each with an optional `=VERSION` or `>=VERSION`, or as the path or URL of an RPM file. A `-` in front removes one. `*` is all."},
		{Name: "state", Default: "present", Choices: []string{"absent", "installed", "latest", "present", "removed", "dist-upgrade"},
			Doc: "`dist-upgrade` takes only the name `*`."},
		{Name: "type", Default: "package", Choices: []string{"package", "patch", "pattern", "product", "srcpackage", "application"}, Doc: "What the names name."},
		toggle("update_cache", false, "Refresh the repositories first.", "refresh"),
		toggle("disable_recommends", true, "Do not install recommended packages."),
		toggle("disable_gpg_check", false, "Go on when a signature is missing or bad."),
		toggle("auto_import_keys", false, "Trust the repositories' new keys."),
		toggle("force", false, "Allow a downgrade, a change of vendor, or installing again."),
		toggle("force_resolution", false, "Let the solver remove what is in the way."),
		toggle("oldpackage", false, "Allow a downgrade. A name with a version implies it."),
		toggle("allow_vendor_change", false, "Let `dist-upgrade` take packages from another vendor."),
		toggle("replacefiles", false, "Allow overwriting the files of other packages."),
		toggle("clean_deps", false, "Remove dependencies that nothing needs any more, with the packages."),
		toggle("skip_post_errors", false, "If only a package's script failed, run zypper again and go by that run."),
		toggle("simple_errors", false, "Return zypper's messages in `stdout`, without their XML."),
		toggle("quiet", true, "Ask zypper for less output."),
		{Name: "extra_args", Doc: "More options for zypper's command."},
		{Name: "extra_args_precommand", Doc: "More global options for zypper."},
	},
	Examples: `
- name: Install a web server
  community.general.zypper:
    name: nginx
    update_cache: true
`,
	Returns: []module.Return{
		{Name: "name", Type: option.List, Doc: "The `name` option."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "update_cache", Type: option.Bool, Doc: "The `update_cache` option."},
		{Name: "cmd", Type: option.List, When: "zypper ran", Doc: "Its command line."},
		{Name: "rc", Type: option.Int, Doc: "Its status. 102 asks for a reboot."},
		manager.Stdout, manager.Stderr,
	},
	Logic: module.Converges(runZypper),
}

type zypperTask struct {
	Name                                                            []string
	State, Type, ExtraArgs, ExtraArgsPrecommand                     string
	UpdateCache, DisableRecommends, DisableGPGCheck, AutoImportKeys bool
	Force, ForceResolution, Oldpackage, AllowVendorChange           bool
	Replacefiles, CleanDeps, SkipPostErrors, SimpleErrors, Quiet    bool

	call *module.Call
}

// The statuses of zypper(8) that are more than a failure.
const (
	rebootNeeded, restartNeeded, notFound, repositorySkipped, scriptFailed = 102, 103, 104, 106, 107
)

// waitForZyppersLock makes zypper wait for its lock, unless the user has said how long it waits.
func waitForZyppersLock(h *host.Host) {
	if h.Getenv("ZYPP_LOCK_TIMEOUT") == "" {
		h.Env = append(slices.Clip(h.Env), fmt.Sprint("ZYPP_LOCK_TIMEOUT=", manager.LockTimeout.Seconds()))
	}
}

func runZypper(call *module.Call, t *zypperTask) error {
	t.call = call
	waitForZyppersLock(call.Host)
	t.Name = slices.DeleteFunc(append([]string{}, t.Name...), func(name string) bool { return name == "" })
	call.Result["name"], call.Result["state"], call.Result["update_cache"], call.Result["rc"] = t.Name, t.State, t.UpdateCache, 0
	all := slices.Equal(t.Name, []string{"*"})
	if t.State == "dist-upgrade" && !all {
		return errors.New("Can not dist-upgrade specific packages.") //nolint:staticcheck // The Python module's words.
	}
	if t.UpdateCache {
		err := manager.Prepare(call, func() error {
			_, err := t.run(manager.Change, t.command("refresh"))
			return err
		})
		if err != nil {
			return err
		}
	}
	switch {
	case all && t.Type == "patch" && (t.State == "latest" || t.State == "dist-upgrade"):
		return t.transact("patch", nil)
	case all && t.State == "latest":
		return t.transact("update", nil)
	case t.State == "dist-upgrade":
		return t.transact("dist-upgrade", nil)
	}
	removing := t.State == "absent" || t.State == "removed"
	if removing && t.Type == "patch" {
		return errors.New("Can not remove patches.") //nolint:staticcheck // The Python module's words.
	}
	targets, err := t.targets(removing)
	if err != nil || targets == nil {
		return err
	}
	return t.transact(map[bool]string{true: "remove", false: "install"}[removing], targets)
}

// targets returns the names for which there is something to do, as zypper takes them.
func (t *zypperTask) targets(removing bool) (targets []string, err error) {
	installed, err := t.installed()
	if err != nil {
		return nil, err
	}
	for _, text := range t.Name {
		name := strings.TrimLeft(text, "+-~")
		_, hasVersion := parseRelation(name)
		have := matching(installed, name) != nil
		switch {
		case removing && (isFile(text) || text[0] == '+'):
			return nil, fmt.Errorf("Can not remove %s: give a package's name, with no `+`", text) //nolint:staticcheck // It begins as the Python module's does.
		case isFile(text):
			targets = append(targets, text)
		case removing:
			targets = append(targets, manager.When(have, name)...)
		case text[0] == '-' || text[0] == '~':
			targets = append(targets, manager.When(have, "-"+name)...)
		case !have || t.State == "latest" || hasWildcard(name):
			t.Oldpackage, targets = t.Oldpackage || hasVersion, append(targets, "+"+name)
		}
	}
	return targets, nil
}

// installed asks zypper only where RPM's database does not tell, since zypper is slow to start.
func (t *zypperTask) installed() (packages []Package, err error) {
	if t.Type == "package" && t.ExtraArgsPrecommand == "" && !t.isTransactional() {
		return database{host: t.call.Host}.installed()
	}
	output, err := manager.Query(t.call.Host, append(t.command("search"), "--details", "--installed-only")...)
	if output.Status == notFound {
		return nil, nil
	}
	for _, item := range readZypper(output.Stdout).items {
		p := Package{Name: item.name, Version: item.version}
		if epoch, rest, found := strings.Cut(p.Version, ":"); found {
			p.Epoch, p.Version = epoch, rest
		}
		p.Version, p.Release, _ = strings.Cut(p.Version, "-")
		packages = append(packages, p)
	}
	return packages, err
}

func (t *zypperTask) isTransactional() bool {
	return t.call.Host.Has("transactional-update") && errors.Is(unix.Access(t.call.Host.Path("/usr"), unix.W_OK), unix.EROFS)
}

func (t *zypperTask) command(verb string) []string {
	when, installs := manager.When, slices.Contains([]string{"install", "update", "patch", "dist-upgrade"}, verb)
	fetches := installs || verb == "refresh"
	return slices.Concat(when(t.isTransactional(), "transactional-update", "--continue", "--drop-if-no-change", "--quiet", "run"),
		[]string{"zypper", "--non-interactive", "--xmlout"}, when(t.Quiet, "--quiet"), strings.Fields(t.ExtraArgsPrecommand),
		when(fetches && t.DisableGPGCheck, "--no-gpg-checks"), when(fetches && t.AutoImportKeys, "--gpg-auto-import-keys"),
		when(verb == "search", "--disable-repositories"), []string{verb},
		when(verb != "patch" && verb != "dist-upgrade" && verb != "refresh", "--type", t.Type),
		when(t.call.Check && verb != "search", "--dry-run"),
		when(installs, slices.Concat([]string{"--auto-agree-with-licenses"}, when(t.DisableRecommends, "--no-recommends"), when(t.Force, "--force"),
			when(t.ForceResolution, "--force-resolution"), when(t.Oldpackage, "--oldpackage"), when(t.Replacefiles, "--replacefiles"))...),
		when(verb == "remove" && t.CleanDeps, "--clean-deps"), when(verb == "dist-upgrade" && t.AllowVendorChange, "--allow-vendor-change"),
		when(installs || verb == "remove", strings.Fields(t.ExtraArgs)...))
}

func (t *zypperTask) transact(verb string, targets []string) error {
	argv := slices.Concat(t.command(verb), manager.When(targets != nil, "--"), targets)
	t.call.Result["cmd"] = argv
	return manager.Converge(t.call,
		func() (bool, error) { return t.run(manager.Query, argv) },
		func() (bool, error) {
			db := database{host: t.call.Host}
			before, _ := db.installed()
			changed, err := t.run(manager.Change, argv)
			if err != nil && !changed {
				// zypper installs one package after another, so a failure may come half-way.
				after, _ := db.installed()
				changed = len(missingFrom(before, after))+len(missingFrom(after, before)) > 0
			}
			return changed, err
		})
}

func (t *zypperTask) run(start func(*host.Host, ...string) (host.Output, error), argv []string) (changed bool, err error) {
	output, err := start(t.call.Host, argv...)
	answer := readZypper(output.Stdout)
	items, committed := answer.items, slices.Contains([]int{0, rebootNeeded, restartNeeded, repositorySkipped, scriptFailed}, output.Status)
	// zypper stops after it has upgraded itself.
	if output.Status == restartNeeded || output.Status == scriptFailed && t.SkipPostErrors {
		output, err = start(t.call.Host, argv...)
		answer = readZypper(output.Stdout)
		items = append(items, answer.items...)
	}
	if t.SimpleErrors && answer.messages != nil {
		output.Stdout = strings.Join(answer.messages, " \n")
	}
	if t.call.Result["rc"] = output.Status; output.Status == rebootNeeded {
		err = nil
	}
	if len(items) > 0 || err != nil {
		manager.Report(t.call, output)
	}
	if t.call.Diff {
		t.call.Result["diff"] = map[string]string{"prepared": summarize(items)}
	}
	if err != nil && manager.Exited(err) {
		err = fmt.Errorf("Zypper run command failed with return code %d. %s", output.Status, //nolint:staticcheck // The Python module's words.
			strings.TrimSpace(strings.Join(answer.messages, "\n")+"\n"+output.Stderr))
	}
	return committed && len(items) > 0, err
}
