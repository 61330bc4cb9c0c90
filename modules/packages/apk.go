package packages

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/packages/manager"
)

// Apk stands in for community.general.apk.
var Apk = &module.Module{
	Name:            "apk",
	Peers:           []string{"community.general.apk"},
	InterpreterOnly: true,
	Summary:         "Install, upgrade or remove packages on Alpine Linux, also for `package`",
	Description:     []string{"Drives `apk`. A package is present once it is in the `world` file, which lists what was asked for."},
	Options: option.Table{
		{Name: "name", Type: option.List, Elements: option.Str, Doc: "Packages, each with an optional version or repository tag."},
		{Name: "state", Default: "present", Choices: []string{"present", "installed", "absent", "removed", "latest"}, Doc: "What is wanted of them."},
		{Name: "update_cache", Type: option.Bool, Default: false, Doc: "Fetch the repositories' indexes first."},
		{Name: "upgrade", Type: option.Bool, Default: false, Doc: "Upgrade all packages."},
		{Name: "available", Type: option.Bool, Default: false, Doc: "With `upgrade`, take what the repositories offer even if it is older."},
		{Name: "no_cache", Type: option.Bool, Default: false, Doc: "Keep no index or package on the host."},
		{Name: "repository", Type: option.List, Elements: option.Str, Doc: "Use these repositories, and not the host's."},
		{Name: "world", Default: "/etc/apk/world", Doc: "The path of the `world` file."},
	},
	Rules: []option.Rule{option.Exclusive("name", "upgrade")},
	Examples: `
- name: Install a web server
  community.general.apk:
    name: nginx
    update_cache: true
`,
	Returns: []module.Return{
		{Name: "packages", Type: option.List, When: "apk ran", Doc: "The packages that changed."}, manager.Stdout, manager.Stderr,
	},
	Logic: module.Converges(runApk),
}

type apkTask struct {
	Name, Repository                         []string
	State, World                             string
	UpdateCache, Upgrade, Available, NoCache bool

	call *module.Call
}

func (t *apkTask) Validate() error {
	if slices.ContainsFunc(t.Name, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return errors.New("Package name(s) cannot be empty or whitespace-only") //nolint:staticcheck // The Python module's words.
	}
	return manager.CheckNames(t.Name...)
}

func (t *apkTask) command(words ...string) []string {
	argv := append([]string{"apk"}, manager.When(t.NoCache, "--no-cache")...)
	for _, repository := range t.Repository {
		argv = append(argv, "--repository", repository, "--repositories-file", "/dev/null")
	}
	return append(argv, words...)
}

// query returns what apk prints. A status other than 0 means that it does not know the package.
func (t *apkTask) query(words ...string) string {
	output, _ := manager.Query(t.call.Host, t.command(words...)...)
	return output.Stdout
}

func changeWithApk(h *host.Host, argv ...string) (host.Output, error) {
	locked := []string{"Unable to lock database: temporary error", "Unable to lock database: Resource temporarily unavailable"}
	return manager.ChangeWhenFree(h, manager.LockTimeout, locked, argv...)
}

func runApk(call *module.Call, t *apkTask) error {
	t.call = call
	if _, err := call.Host.Find("apk"); err != nil {
		return err
	}
	switch {
	case t.UpdateCache && len(t.Name) == 0 && !t.Upgrade:
		call.Result["msg"] = "updated repository indexes"
		return manager.Converge(call, manager.Always, t.update)
	case t.UpdateCache:
		err := manager.Prepare(call, func() error {
			_, err := t.update()
			return err
		})
		if err != nil {
			return err
		}
	}
	switch {
	case t.Upgrade:
		changed, err := t.transact("failed to upgrade packages", false, append([]string{"upgrade"}, manager.When(t.Available, "--available")...))
		call.Result["msg"] = map[bool]string{true: "upgraded packages", false: "packages already upgraded"}[changed]
		return err
	case t.State == "absent" || t.State == "removed":
		return t.remove()
	}
	return t.install()
}

func (t *apkTask) update() (bool, error) {
	indexes := func() (digests [][32]byte) {
		for _, dir := range []string{"/var/cache/apk", "/etc/apk/cache"} {
			paths, _ := filepath.Glob(t.call.Host.Path(dir) + "/APKINDEX*")
			for _, path := range paths {
				content, _ := os.ReadFile(path)
				digests = append(digests, sha256.Sum256(content))
			}
		}
		return digests
	}
	before := indexes()
	output, err := changeWithApk(t.call.Host, t.command("update")...)
	if manager.Report(t.call, output); err != nil {
		return false, fmt.Errorf("could not update package db: %w", err)
	}
	return !slices.Equal(before, indexes()), nil
}

// transact runs a command. With certain set, it is a change even if only the world file changes.
func (t *apkTask) transact(failure string, certain bool, words []string) (changed bool, err error) {
	run := func(start func(*host.Host, ...string) (host.Output, error), words []string) (bool, error) {
		output, err := start(t.call.Host, t.command(words...)...)
		manager.Report(t.call, output)
		packages := []string{}
		for _, found := range regexp.MustCompile(`(?m)^\(\s*\d+/\d+\) \S+ (\S+)`).FindAllStringSubmatch(output.Stdout, -1) {
			packages = append(packages, found[1])
		}
		t.call.Result["packages"], changed = packages, len(packages) > 0 || certain && err == nil
		if err != nil {
			err = fmt.Errorf("%s: %w", failure, err)
		}
		return changed, err
	}
	err = manager.Converge(t.call,
		func() (bool, error) { return run(manager.Query, slices.Insert(words, 1, "--simulate")) },
		func() (bool, error) { return run(changeWithApk, words) })
	return changed, err
}

func pythonList(names []string) string {
	var list []any
	for _, name := range names {
		list = append(list, name)
	}
	return value.Repr(list)
}

func (t *apkTask) install() error {
	content, err := os.ReadFile(t.World)
	if err != nil {
		return fmt.Errorf("cannot read apk's world file: %w", err)
	}
	world := strings.Fields(strings.TrimPrefix(string(content), "\ufeff"))
	var missing, outdated []string
	for _, name := range t.Name {
		asked := slices.ContainsFunc(world, func(item string) bool {
			rest, found := strings.CutPrefix(item, name)
			return found && (rest == "" || strings.ContainsAny(rest[:1], "@=<>~"))
		})
		if !asked {
			missing = append(missing, name)
		} else if t.State == "latest" {
			outdated = append(outdated, t.outdated(name)...)
		}
	}
	names := slices.Concat(missing, outdated)
	if len(names) == 0 {
		t.call.Result["msg"] = "package(s) already installed"
		return nil
	}
	t.call.Result["msg"] = "installed " + pythonList(names) + " package(s)"
	_, err = t.transact("failed to install "+pythonList(names), missing != nil, slices.Concat([]string{"add"}, manager.When(t.State == "latest", "--upgrade"), names))
	return err
}

// outdated returns the package if it has a newer version. For a virtual package, it returns those of its members that have.
func (t *apkTask) outdated(name string) []string {
	names := []string{name}
	if strings.Contains(t.query("-v", "info", "--description", name), "virtual meta package") {
		names = strings.Fields(t.query("-q", "info", "--depends", name))
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(t.query("version", name), " < ") })
}

func (t *apkTask) installed(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.TrimSpace(t.query("info", "--installed", name)) == "" })
}

func (t *apkTask) remove() error {
	names := t.installed(t.Name)
	if len(names) == 0 {
		t.call.Result["msg"] = "package(s) already removed"
		return nil
	}
	t.call.Result["msg"] = "removed " + pythonList(names) + " package(s)"
	failure := "failed to remove " + pythonList(names) + " package(s)"
	if _, err := t.transact(failure, t.call.Check, append([]string{"del", "--purge"}, names...)); err != nil || t.call.Check {
		return err
	}
	// apk keeps a package that another needs, and does not count that as a failure.
	if left := t.installed(names); len(left) > 0 {
		return fmt.Errorf("%s: other packages need %s", failure, strings.Join(left, ", "))
	}
	return nil
}
