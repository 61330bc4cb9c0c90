package rpm

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/modules/packages/manager"
)

type dnfTask struct {
	*dnfOptions
	call    *module.Call
	db      database
	program string
	five    bool
	// repoFlags is nil until a command needs it.
	repoFlags []string
	installed []Package
	downloads manager.Downloads

	// The requests, by the command that serves them.
	install, upgrade, upgradeGroups, remove []string
	results                                 []string
}

func runDnf(call *module.Call, o *dnfOptions, five bool) (err error) {
	t := &dnfTask{dnfOptions: o, call: call, db: database{call.Host, call.Host.Abs(o.Installroot)}, five: five, results: []string{}}
	defer t.downloads.Remove()
	if err := t.findProgram(); err != nil {
		return err
	}
	call.Result["rc"], call.Result["results"] = 1, t.results
	if err := t.run(); err != nil {
		return err
	}
	if call.Result["rc"] = 0; o.List != "" && !five {
		delete(call.Result, "rc")
	}
	return nil
}

func (t *dnfTask) findProgram() error {
	candidates := slices.Concat(manager.When(!t.five, "dnf-3", "dnf4", "dnf"), []string{"dnf5"})
	for _, name := range candidates {
		if path, err := t.call.Host.Find(name); err == nil {
			t.program, t.five = name, filepath.Base(fileattr.Follow(path)) == "dnf5"
			return nil
		}
	}
	return module.NotServed("this host has none of the programs %s", strings.Join(candidates, ", "))
}

func (t *dnfTask) run() (err error) {
	switch {
	case t.five && t.call.Host.UID != 0 && t.List == "" && !t.DownloadOnly:
		return errors.New("This command has to be run under the root user. The task may need `become: true`") //nolint:staticcheck // The builtin's words.
	case !fileattr.IsDir(t.db.root):
		return fmt.Errorf("Installroot %s must be a directory", t.Installroot) //nolint:staticcheck // The builtin's words.
	case t.State == "absent" && slices.ContainsFunc(t.Name, isStream):
		return module.NotServed("gopack does not remove module streams")
	}
	if t.UpdateCache {
		if err := manager.Prepare(t.call, t.refresh); err != nil || (len(t.Name) == 0 && t.List == "" && !t.Autoremove) {
			t.call.Result["msg"] = "Cache updated"
			return err
		}
	}
	if t.List != "" {
		return t.list()
	}
	if t.installed, err = t.db.installed(); err != nil {
		return err
	}
	upgradeAll := t.State == "latest" && slices.Equal(t.Name, []string{"*"})
	for _, request := range manager.When(!upgradeAll, t.Name...) {
		if err := t.sort(request); err != nil {
			return err
		}
	}
	// Installing comes first, so that an unknown name fails the task before anything has changed.
	changed := false
	for _, command := range [][]string{
		manager.When(len(t.install) > 0, append([]string{"install"}, t.install...)...),
		manager.When(len(t.upgrade) > 0 || upgradeAll, append([]string{"upgrade"}, t.upgrade...)...),
		manager.When(len(t.upgradeGroups) > 0, append([]string{"upgrade"}, t.upgradeGroups...)...),
		manager.When(len(t.remove) > 0, append([]string{"remove"}, t.remove...)...),
		manager.When(t.Autoremove, "autoremove"),
	} {
		if count := len(t.results); command != nil && err == nil {
			err = t.transact(command[0], command[1:])
			changed = changed || len(t.results) > count
		}
	}
	t.call.Result["results"], t.call.Result["msg"] = t.results, ""
	if changed && t.call.Check {
		t.call.Result["msg"] = "Check mode: No changes made, but would have if not in check mode"
	} else if !changed && (!t.five || len(t.results) == 0) {
		t.call.Result["msg"] = "Nothing to do"
	}
	return err
}

func isStream(request string) bool {
	return strings.HasPrefix(request, "@") && strings.ContainsAny(request, ":/")
}

func isFile(request string) bool { return manager.IsURL(request) || strings.HasSuffix(request, ".rpm") }

// sort decides which command serves a request, if any must.
func (t *dnfTask) sort(request string) error {
	isGroup := strings.HasPrefix(request, "@")
	if isGroup && t.five {
		request = "@" + t.groupID(strings.TrimSpace(request[1:]))
	}
	switch {
	case isFile(request) && t.State == "absent":
		return errors.New("Cannot remove paths -- please specify package name.") //nolint:staticcheck // The builtin's words.
	case isFile(request):
		return t.sortFile(request)
	case t.State == "absent":
		if isGroup || matching(t.installed, request) != nil || t.db.providers(request) != nil {
			t.remove = append(t.remove, request)
		}
		return nil
	case isGroup:
		t.install = append(t.install, manager.When(!t.UpdateOnly, request)...)
		t.upgradeGroups = append(t.upgradeGroups, manager.When(t.State == "latest", request)...)
		return nil
	}
	have, newer, err := t.lookUp(request)
	// Only dnf 4 upgrades for update_only whatever the state is.
	if have != nil && (t.State == "latest" || t.UpdateOnly && !t.five) {
		for _, p := range have {
			// A request with a version of its own stays as it is, and limits the upgrade.
			t.upgrade = append(t.upgrade, map[bool]string{true: request, false: p.Name}[matching(have, request) != nil])
		}
		t.upgrade = slices.Compact(t.upgrade)
	}
	switch {
	case have != nil && (!hasWildcard(request) || t.UpdateOnly), newer && !t.AllowDowngrade:
	case t.UpdateOnly && !slices.ContainsFunc(t.installed, func(p Package) bool { return isVersionOf(request, p) }):
		t.results = append(t.results, fmt.Sprintf("Packages providing %s not installed due to update_only specified", request))
	default:
		t.install = append(t.install, request)
	}
	return err
}

// isVersionOf reports whether the request may be the package's name and some version.
func isVersionOf(request string, p Package) bool {
	rest, found := strings.CutPrefix(request, p.Name+"-")
	return found && rest != "" && rest[0] >= '0' && rest[0] <= '9'
}

// lookUp returns the installed packages that fulfil a request, or else whether a newer version than it names is installed.
func (t *dnfTask) lookUp(request string) (have []Package, newer bool, err error) {
	if have = matching(t.installed, request); have != nil {
		return have, false, nil
	}
	if wanted, isRelation := parseRelation(request); isRelation {
		return nil, slices.ContainsFunc(t.installed, func(p Package) bool { return p.Name == wanted.name && wanted.order(p) > 0 }), nil
	}
	have = t.db.providers(request)
	mayBeOlder := slices.ContainsFunc(t.installed, func(p Package) bool { return isVersionOf(request, p) })
	if strings.ContainsAny(request, "/(") || (have == nil && !mayBeOlder) {
		return have, false, nil
	}
	// Only the repositories can tell whether a package has this very name.
	offered, _, err := t.repoquery(request)
	if err != nil || offered == nil {
		return have, false, err
	}
	return nil, t.hasNewer(slices.MaxFunc(offered, byVersion)), nil
}

func (t *dnfTask) hasNewer(than Package) bool {
	return slices.ContainsFunc(t.installed, func(p Package) bool { return p.Name == than.Name && byVersion(p, than) > 0 })
}

func (t *dnfTask) sortFile(source string) (err error) {
	path := t.call.Host.Abs(source)
	if manager.IsURL(source) {
		if path, err = t.downloads.Get(t.call.Host, source, ".rpm", t.ValidateCerts); err != nil {
			return err
		}
	}
	found, err := database{host: t.call.Host}.query("--nomanifest", "--package", path)
	if err != nil || len(found) != 1 {
		return errors.Join(fmt.Errorf("cannot read %s as an RPM file", filepath.Base(source)), err)
	}
	switch p := found[0]; {
	case len(missingFrom(t.installed, found)) == 0, t.hasNewer(p) && !t.AllowDowngrade:
	case t.UpdateOnly && matching(t.installed, p.Name) == nil:
	default:
		t.install = append(t.install, path)
	}
	return nil
}
