package packages

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/modules/packages/manager"
)

// Pacman stands in for community.general.pacman.
var Pacman = &module.Module{
	Name:            "pacman",
	Peers:           []string{"community.general.pacman"},
	InterpreterOnly: true,
	Summary:         "Install, upgrade or remove packages on Arch Linux, also for `package`",
	Description:     []string{"Drives `pacman`. A task with nothing to do reads only the local database."},
	Options: option.Table{
		{Name: "name", Aliases: []string{"pkg", "package"}, Type: option.List, Elements: option.Str, Doc: "Packages, groups, or the paths or URLs of package files."},
		{Name: "state", Default: "present", Choices: []string{"present", "installed", "latest", "absent", "removed"}, Doc: "What is wanted of them."},
		{Name: "update_cache", Type: option.Bool, Doc: "Fetch the repositories' databases first."},
		{Name: "upgrade", Type: option.Bool, Doc: "Upgrade all packages."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Remove packages that others need. With `update_cache`, fetch even what is current."},
		{Name: "remove_nosave", Type: option.Bool, Default: false, Doc: "Do not keep edited configuration as `.pacsave` files."},
		{Name: "reason", Choices: []string{"explicit", "dependency"}, Doc: "The reason to record for the packages."},
		{Name: "reason_for", Default: "new", Choices: []string{"new", "all"}, Doc: "Whether `reason` also applies to those that were installed before."},
		{Name: "executable", Default: "pacman", Doc: "The program, which may be an AUR helper that takes pacman's options."},
		{Name: "root", Type: option.Path, Doc: "The root of the system to change."},
		{Name: "cachedir", Type: option.Path, Doc: "Where to keep downloads."},
		{Name: "config", Type: option.Path, Doc: "Another configuration file for pacman."},
		{Name: "extra_args", Default: "", Doc: "More options for installing and removing."},
		{Name: "upgrade_extra_args", Default: "", Doc: "More options for `upgrade`."},
		{Name: "update_cache_extra_args", Default: "", Doc: "More options for `update_cache`."},
	},
	Rules: []option.Rule{option.OneOf("name", "update_cache", "upgrade"), option.Exclusive("name", "upgrade")},
	Examples: `
- name: Install a web server
  community.general.pacman:
    name: nginx
`,
	Returns: []module.Return{
		{Name: "packages", Type: option.List, When: "the task names packages, or upgrades some", Doc: "The packages that changed."},
		{Name: "cache_updated", Type: option.Bool, When: "`update_cache` is set", Doc: "Whether the repositories offer anything else than before."},
		manager.Stdout, manager.Stderr,
	},
	Logic: module.Converges(runPacman),
}

type pacmanTask struct {
	Name                                                         []string
	State, Reason, ReasonFor, Executable, Root, Cachedir, Config string
	ExtraArgs, UpgradeExtraArgs, UpdateCacheExtraArgs            string
	UpdateCache, Upgrade, Force, RemoveNosave                    bool

	call                            *module.Call
	extra, upgradeExtra, cacheExtra []string
	// installed maps names to versions.
	installed map[string]string
	messages  []string
}

func (t *pacmanTask) Validate() error {
	var errs [3]error
	t.extra, errs[0] = shellwords.Split(t.ExtraArgs)
	t.upgradeExtra, errs[1] = shellwords.Split(t.UpgradeExtraArgs)
	t.cacheExtra, errs[2] = shellwords.Split(t.UpdateCacheExtraArgs)
	if err := cmp.Or(errs[:]...); err != nil {
		return fmt.Errorf("cannot split the extra arguments: %w", err)
	}
	t.Name = slices.DeleteFunc(t.Name, func(name string) bool { return name == "" })
	return manager.CheckNames(t.Name...)
}

func runPacman(call *module.Call, t *pacmanTask) error {
	t.call = call
	defer func() { call.Result["msg"] = cmp.Or(strings.Join(t.messages, "\n"), "Nothing to do") }()
	if t.UpdateCache {
		if err := t.whenFree(t.updateCache); err != nil {
			return err
		}
	}
	return t.whenFree(t.changePackages)
}

// whenFree repeats the work while another pacman has the lock. It plans anew each time, since that one may have done it.
func (t *pacmanTask) whenFree(work func() error) error {
	h, result, messages := t.call.Host, maps.Clone(t.call.Result), t.messages
	for began := h.Now(); ; h.Sleep(time.Second) {
		err := work()
		if err == nil || !strings.Contains(err.Error(), "unable to lock database") || h.Since(began) >= manager.LockTimeout {
			return err
		}
		clear(t.call.Result)
		maps.Copy(t.call.Result, result)
		t.messages = messages
	}
}

func (t *pacmanTask) changePackages() (err error) {
	if t.installed, err = t.versions(); err != nil {
		return err
	}
	switch {
	case t.Upgrade:
		return t.upgradeAll()
	case len(t.Name) == 0:
		return nil
	case t.State == "absent" || t.State == "removed":
		return t.remove()
	}
	return t.install()
}

func (t *pacmanTask) say(format string, args ...any) {
	t.messages = append(t.messages, fmt.Sprintf(format, args...))
}

func (t *pacmanTask) command(words ...[]string) []string {
	return slices.Concat([]string{t.Executable}, manager.When(t.Config != "", "--config", t.Config), manager.When(t.Root != "", "--root", t.Root),
		manager.When(t.Cachedir != "", "--cachedir", t.Cachedir), slices.Concat(words...))
}

// rows runs a query, and returns the words of each line. pacman exits with 1 when it has nothing to list.
func (t *pacmanTask) rows(words ...string) (rows [][]string, err error) {
	output, err := manager.Query(t.call.Host, t.command(words)...)
	if output.Status == 1 && !strings.Contains(output.Stderr, "error:") {
		err = nil
	}
	for _, line := range manager.Lines(output.Stdout) {
		if row := strings.Fields(line); len(row) >= 2 && !manager.Mentions(line, "Avoid running", "loading packages", "nothing to do", "downloading...", "::") {
			rows = append(rows, row)
		}
	}
	return rows, explainPacman(output, err)
}

// explainPacman adds the causes that pacman prints on standard output.
func explainPacman(output host.Output, err error) error {
	for _, line := range manager.Lines(output.Stdout) {
		if err != nil && manager.Mentions(line, "unable to satisfy", "breaks dependency", "in conflict", "exists in filesystem") {
			err = fmt.Errorf("%w\n%s", err, line)
		}
	}
	return err
}

func (t *pacmanTask) versions(words ...string) (map[string]string, error) {
	rows, err := t.rows(append([]string{"--query"}, words...)...)
	versions := map[string]string{}
	for _, row := range rows {
		if !slices.Contains(row, "[ignored]") {
			versions[row[0]] = row[len(row)-1]
		}
	}
	return versions, err
}

// runChange lets pacman outlive us. Ended by SIGPIPE, it would leave its lock and half a transaction.
func (t *pacmanTask) runChange(argv []string) (host.Output, error) {
	command := manager.ChangeCommand(argv...)
	command.MustFinish = true
	return t.call.Host.Run(command)
}

// change runs commands that are known to have work. failure leads the error.
func (t *pacmanTask) change(failure string, commands ...[]string) error {
	return manager.Converge(t.call, manager.Always, func() (bool, error) {
		for i, argv := range commands {
			output, err := t.runChange(argv)
			if manager.Report(t.call, output); err != nil {
				return i > 0, fmt.Errorf("%s: %w", failure, explainPacman(output, err))
			}
		}
		return true, nil
	})
}

func (t *pacmanTask) updateCache() error {
	t.call.Result["cache_updated"] = t.call.Check
	t.say("%s", map[bool]string{true: "Would have updated the package db", false: "Updated package db"}[t.call.Check])
	return manager.Converge(t.call, manager.Always, func() (bool, error) {
		before, _ := manager.Query(t.call.Host, t.command([]string{"--sync", "--list"})...)
		output, err := t.runChange(t.command([]string{"--sync", "--refresh"}, t.cacheExtra, manager.When(t.Force, "--refresh")))
		if manager.Report(t.call, output); err != nil {
			return false, fmt.Errorf("could not update package db: %w", err)
		}
		after, err := manager.Query(t.call.Host, t.command([]string{"--sync", "--list"})...)
		changed := t.Force || before.Stdout != after.Stdout
		t.call.Result["cache_updated"] = changed
		return changed, err
	})
}

func lines(items []string) string {
	return strings.Join(append(slices.Sorted(slices.Values(items)), ""), "\n")
}

func (t *pacmanTask) report(packages, before, after []string) {
	t.call.Result["packages"] = append([]string{}, packages...)
	if len(packages) > 0 {
		t.call.Result["diff"] = map[string]string{"before": lines(before), "after": lines(after)}
	}
}

func (t *pacmanTask) upgradeAll() error {
	upgrade := slices.Concat([]string{"--sync", "--sysupgrade", "--noconfirm"}, t.upgradeExtra)
	rows, err := t.rows(append(upgrade, "--print-format", "%n %v")...)
	if err != nil || rows == nil {
		t.say("Nothing to upgrade")
		return err
	}
	var names, before, after []string
	for _, row := range rows {
		names, after = append(names, row[0]), append(after, row[0]+"-"+row[1])
		before = append(before, manager.When(t.installed[row[0]] != "", row[0]+"-"+t.installed[row[0]])...)
	}
	t.report(names, before, after)
	t.say("%s", map[bool]string{true: fmt.Sprintf("%d packages would have been upgraded", len(names)), false: "System upgraded"}[t.call.Check])
	return t.change("Could not upgrade", t.command(upgrade, []string{"--quiet"}))
}
