package debian

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/modules/packages/manager"
)

type aptTask struct {
	*aptOptions
	call  *module.Call
	host  *host.Host
	paths aptPaths
	db    Database
	// updated reports that the lists were fetched, or would be.
	updated bool
}

func runApt(call *module.Call, o *aptOptions) (err error) {
	t := &aptTask{aptOptions: o, call: call, host: call.Host}
	if t.paths, err = readPaths(t.host); err != nil {
		return err
	}
	if t.db, err = ReadDatabase(t.host); err != nil {
		return err
	}
	// This puts back a policy-rc.d that a killed run had replaced.
	if err := t.converge(nil); err != nil {
		return err
	}
	if o.Clean {
		if err := t.clean("clean"); err != nil {
			return err
		}
	}
	if err := t.updateIfOld(); err != nil {
		return err
	}
	switch {
	case o.Upgrade != "no":
		return t.upgrade()
	case o.Deb != "":
		return t.installFiles()
	case len(o.Name) == 0 && (o.Autoclean || o.Autoremove):
		return t.tidy()
	case o.State == "absent":
		return t.remove()
	}
	defer t.reportLists()
	if o.State == "build-dep" && len(o.Name) > 0 {
		return t.buildDependencies()
	}
	return t.install()
}

func (t *aptTask) reportLists() {
	_, updated := t.paths.stamp(t.host)
	t.call.Result["cache_updated"], t.call.Result["cache_update_time"] = t.updated, updated.Unix()
}

func (t *aptTask) updateIfOld() error {
	if t.CacheValidTime == 0 && (t.UpdateCache == nil || !*t.UpdateCache) {
		return nil
	}
	alone := len(t.Name) == 0 && t.Upgrade == "no" && t.Deb == ""
	if alone {
		defer t.reportLists()
	}
	// An image that was built a moment ago has a new stamp, but often no lists.
	if _, updated := t.paths.stamp(t.host); t.CacheValidTime > 0 && t.host.Since(updated) <= t.CacheValidTime && len(t.paths.listFiles()) > 0 {
		return nil
	}
	t.updated = t.call.Check
	if alone {
		return manager.Converge(t.call, manager.Always, t.updateLists)
	}
	return t.prepareLists()
}

func (t *aptTask) updateLists() (bool, error) {
	changed, err := t.update(t.host, t.paths, t.LockTimeout)
	t.updated = err == nil
	return changed, err
}

// prepareLists updates the lists on the way to something else, which alone decides `changed`.
func (t *aptTask) prepareLists() error {
	return manager.Prepare(t.call, func() error {
		_, err := t.updateLists()
		return err
	})
}

// needLists fetches the lists on a host that has none. Roles rely on that, since the Python module does it to get python3-apt.
func (t *aptTask) needLists() error {
	if t.UpdateCache != nil || t.updated || len(t.paths.listFiles()) > 0 {
		return nil
	}
	return t.prepareLists()
}

func (t *aptTask) upgrade() error {
	if err := t.needLists(); err != nil {
		return err
	}
	argv := t.aptGet(t.withAutoremove("upgrade", "--with-new-pkgs"))
	switch {
	case t.Upgrade != "dist" && !t.ForceAptGet && t.host.Has("aptitude"):
		if t.FailOnAutoremove || t.AllowDowngrade {
			t.call.Warn("aptitude has nothing like fail_on_autoremove or allow_downgrade. Set force_apt_get to use them.")
		}
		argv = slices.Concat(t.frontEnd("aptitude"), manager.When(t.Force || t.AllowUnauthenticated, "--allow-untrusted"),
			manager.When(t.Upgrade == "full", "full-upgrade"), manager.When(t.Upgrade != "full", "safe-upgrade"))
	case t.Upgrade == "dist" || t.Upgrade == "full":
		argv = t.aptGet(t.withAutoremove("dist-upgrade"))
	}
	err := t.transact(argv[0]+" upgrade", argv)
	t.call.Result["msg"] = t.call.Result["stdout"]
	return err
}

func (t *aptTask) tidy() error {
	if t.Autoremove {
		if err := t.transact("apt-get autoremove", t.aptGet([]string{"autoremove"})); err != nil {
			return err
		}
	}
	if t.Autoclean {
		return t.clean("autoclean")
	}
	return nil
}

// clean runs `apt-get clean` or `autoclean`. It is a change if a package file goes.
func (t *aptTask) clean(command string) error {
	count := func() int {
		whole, _ := filepath.Glob(t.paths.archives + "/*.deb")
		partial, _ := os.ReadDir(t.paths.archives + "/partial")
		return len(whole) + len(partial)
	}
	before := count()
	return manager.Converge(t.call, func() (bool, error) {
		output, err := manager.Query(t.host, "apt-get", "--simulate", command)
		manager.Report(t.call, output)
		return before > 0 && strings.Contains(output.Stdout, "Del "), t.explain("apt-get "+command, output, err)
	}, func() (bool, error) {
		output, err := manager.ChangeWhenFree(t.host, t.LockTimeout, lockHeld, "apt-get", command)
		manager.Report(t.call, output)
		return count() < before, t.explain("apt-get "+command, output, err)
	})
}

// markManual keeps autoremove from taking a package that was asked for, but had come as a dependency.
func (t *aptTask) markManual(names []string) error {
	marks, _ := os.ReadFile(t.paths.marks)
	var automatic []string
	for paragraph := range strings.SplitSeq(string(marks), "\n\n") {
		fields := fieldsOf(paragraph)
		if name := t.db.aptName(fields["Package"] + ":" + fields["Architecture"]); fields["Auto-Installed"] == "1" && slices.Contains(names, name) {
			automatic = append(automatic, name)
		}
	}
	if len(automatic) == 0 {
		return nil
	}
	return manager.Prepare(t.call, func() error {
		_, err := manager.Change(t.host, slices.Concat([]string{"apt-mark", "manual"}, automatic)...)
		return err
	})
}
