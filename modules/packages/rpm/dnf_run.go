package rpm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
	"gopack/internal/python/fnmatch"
	"gopack/modules/packages/manager"
)

func each(prefix string, items []string) (flags []string) {
	for _, item := range items {
		flags = append(flags, prefix+item)
	}
	return flags
}

func (t *dnfTask) pick(four, five string) string {
	if t.five {
		return five
	}
	return four
}

// settings returns dnf and the options that every command takes, but for the choice of repositories.
func (t *dnfTask) settings() []string {
	when, elsewhere := manager.When, t.db.root != "/"
	return slices.Concat([]string{t.program,
		fmt.Sprintf("--setopt=install_weak_deps=%t", t.InstallWeakDeps), fmt.Sprintf("--setopt=clean_requirements_on_remove=%t", t.Autoremove)},
		when(!t.five, "--setopt=exit_on_lock=true", "--color=never"),
		when(t.ConfFile != "", "--config="+t.ConfFile), when(t.Releasever != "", "--releasever="+t.Releasever),
		when(elsewhere, "--installroot="+t.db.root), when(elsewhere && t.five, "--use-host-config"),
		when(t.DisableGPGCheck, "--nogpgcheck"), when(!t.DisableGPGCheck, "--setopt=gpgcheck=true", "--setopt=localpkg_gpgcheck=true"),
		when(!t.SSLVerify, "--setopt=sslverify=false"), when(t.Cacheonly, "--cacheonly"),
		when(t.Best != nil, fmt.Sprintf("--setopt=best=%t", t.Best != nil && *t.Best)),
		when(t.SkipBroken, t.pick("--setopt=strict=false", "--setopt=skip_broken=true")),
		when(t.five && (t.Security || t.Bugfix), "--setopt=skip_unavailable=true"),
		when(t.DownloadOnly && t.DownloadDir != "", "--setopt=destdir="+t.DownloadDir),
		when(t.DisableExcludes != "", t.pick("--disableexcludes=", "--setopt=disable_excludes=")+t.excludesToIgnore()),
		each("--exclude=", t.Exclude),
		each(t.pick("--enableplugin=", "--enable-plugin="), t.EnablePlugin), each(t.pick("--disableplugin=", "--disable-plugin="), t.DisablePlugin))
}

func (t *dnfTask) excludesToIgnore() string {
	if t.five && t.DisableExcludes == "all" {
		return "*"
	}
	return t.DisableExcludes
}

// command returns a whole command line. It leaves out the repositories that do not exist: the builtin ignores them, but dnf would fail.
func (t *dnfTask) command(words ...string) ([]string, error) {
	if t.repoFlags == nil && len(t.Enablerepo)+len(t.Disablerepo) > 0 {
		known, err := t.repositories(append(t.settings(), "--quiet", "repolist", "--all"))
		if err != nil {
			return nil, err
		}
		existing := func(patterns []string) []string {
			return slices.DeleteFunc(patterns, func(pattern string) bool {
				return !slices.ContainsFunc(known, func(id string) bool { return fnmatch.Match(pattern, id) })
			})
		}
		t.repoFlags = append([]string{}, slices.Concat(each("--disablerepo=", existing(t.Disablerepo)), each("--enablerepo=", existing(t.Enablerepo)))...)
	}
	return slices.Concat(t.settings(), t.repoFlags, words), nil
}

func (t *dnfTask) repositories(argv []string) (ids []string, err error) {
	output, err := t.execute(argv, false)
	for _, line := range manager.Lines(output.Stdout) {
		if !strings.HasPrefix(line, "repo id") {
			ids = append(ids, strings.Fields(line)[0])
		}
	}
	return ids, t.explain(output, err)
}

var dnfLockHeld = []string{"Failed to obtain rpm transaction lock", "already locked by"}

// execute runs dnf once no other dnf is at work, or lock_timeout has passed.
func (t *dnfTask) execute(argv []string, changes bool) (host.Output, error) {
	h, run := t.call.Host, manager.Query
	if changes {
		run = manager.Change
	}
	for began := h.Now(); ; h.Sleep(time.Second) {
		output, err := host.Output{Stderr: "already locked by another dnf5"}, error(&host.ExitError{})
		if !t.systemIsLocked() {
			output, err = run(h, argv...)
		}
		if err == nil || !manager.Mentions(output.Stderr, dnfLockHeld...) || h.Since(began) >= t.LockTimeout {
			return output, err
		}
	}
}

// systemIsLocked looks at the lock for which dnf5 would wait for ever. Distributions keep it in one of two places.
func (t *dnfTask) systemIsLocked() bool {
	return t.five && slices.ContainsFunc([]string{"/usr/lib/sysimage/libdnf5", "/var/lib/dnf"}, func(dir string) bool {
		file, err := os.Open(t.call.Host.Path(filepath.Join(t.db.root, dir, "system-repo.lock")))
		if err != nil {
			return false
		}
		defer file.Close()
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
	})
}

func (t *dnfTask) refresh() error {
	argv, err := t.command("--assumeyes", "--refresh", "makecache")
	if err != nil {
		return err
	}
	return t.explain(t.execute(argv, true))
}

// transact runs install, upgrade, remove or autoremove, and adds to the results.
func (t *dnfTask) transact(verb string, requests []string) error {
	adds := verb == "install" || verb == "upgrade"
	argv, err := t.command(slices.Concat([]string{verb}, manager.When(adds && t.Allowerasing, "--allowerasing"),
		manager.When(adds && t.Security, "--security"), manager.When(adds && t.Bugfix, "--bugfix"),
		manager.When(adds && t.DownloadOnly, "--downloadonly"), requests)...)
	if err != nil {
		return err
	}
	explain := func(output host.Output, err error) error {
		// A group that is not installed has nothing to upgrade. That is met in check mode, and with update_only.
		if verb == "upgrade" && slices.Equal(requests, t.upgradeGroups) && manager.Mentions(output.Stderr, "No group marked", "No match for argument") {
			return nil
		}
		return t.explain(output, err)
	}
	return manager.Converge(t.call, func() (bool, error) {
		output, err := t.execute(slices.Insert(argv, 1, "--assumeno"), false)
		if strings.Contains(output.Stderr, "Operation aborted") {
			err = nil
		}
		return t.record(readTable(output.Stdout, t.installed)), explain(output, err)
	}, func() (bool, error) {
		output, err := t.execute(slices.Insert(argv, 1, "--assumeyes"), true)
		if t.DownloadOnly && adds {
			return err == nil && t.record(readTable(output.Stdout, t.installed)), explain(output, err)
		}
		before := t.installed
		var readErr error
		if t.installed, readErr = t.db.installed(); readErr != nil {
			return true, errors.Join(explain(output, err), readErr)
		}
		return t.record(missingFrom(before, t.installed), missingFrom(t.installed, before)), explain(output, err)
	})
}

// record adds the packages to the results and the diff, and reports whether there are any.
func (t *dnfTask) record(added, removed []Package) bool {
	for _, p := range added {
		t.results = append(t.results, map[bool]string{true: "Downloaded: ", false: "Installed: "}[t.DownloadOnly]+p.String())
	}
	for _, p := range removed {
		if line := "Removed: " + p.String(); !slices.Contains(t.results, line) && (!t.DownloadOnly || t.State == "absent") {
			t.results = append(t.results, line)
		}
	}
	if t.call.Diff && len(added)+len(removed) > 0 {
		t.call.Result["diff"] = map[string]string{"prepared": strings.Join(slices.Sorted(slices.Values(t.results)), "\n")}
	}
	return len(added)+len(removed) > 0
}

// readTable returns the packages of the table in which dnf shows a transaction. dnf 4 breaks a long row in two.
func readTable(output string, installed []Package) (added, removed []Package) {
	table, _, _ := strings.Cut(output, "Transaction Summary")
	pattern := regexp.MustCompile(`(?m)^(\S.*)$|^ (\S+)\s+(\w+)\s+(?:(\d+):)?([^\s-]+)-([^\s-]+)\s+\S+\s+[\d.]+ `)
	heading := ""
	for _, row := range pattern.FindAllStringSubmatch(table, -1) {
		p := Package{Name: row[2], Arch: row[3], Epoch: row[4], Version: row[5], Release: row[6]}
		switch {
		case row[1] != "":
			heading, _, _ = strings.Cut(strings.TrimSuffix(row[1], ":"), " ")
		case heading == "Removing":
			removed = append(removed, p)
		case heading == "Upgrading" || heading == "Downgrading":
			removed = append(removed, matching(installed, p.Name+"."+p.Arch)...)
			fallthrough
		case heading == "Installing" || heading == "Reinstalling":
			added = append(added, p)
		}
	}
	return added, removed
}

// explain puts dnf's failure in the words that plays match, followed by its cause.
func (t *dnfTask) explain(output host.Output, err error) error {
	if err == nil || !manager.Exited(err) {
		return err
	}
	var failures []string
	unknown := regexp.MustCompile(`(?m)^No match for argument: (.*)|^Module or Group '(.*)' is not available`)
	for _, found := range unknown.FindAllStringSubmatch(output.Stdout+output.Stderr, -1) {
		failures = append(failures, map[bool]string{true: "No package " + found[1], false: "No group " + found[2]}[found[1] != ""]+" available.")
	}
	if failures == nil {
		progress := regexp.MustCompile(`(?m)^(Updating and loading repositories:|Repositories loaded\.|.* \d+% \|.*|-+)\n`)
		failures = []string{cmp.Or(strings.TrimSpace(progress.ReplaceAllString(output.Stderr, "")), output.Reason())}
	}
	lead := "Failed to install some of the specified packages"
	switch {
	case manager.Mentions(output.Stderr, dnfLockHeld...):
		lead = fmt.Sprintf("Another program held dnf's lock for longer than lock_timeout (%s)", t.LockTimeout)
	case manager.Mentions(output.Stderr, "Problem:", "Problem 1:"):
		lead = "Depsolve Error occurred"
	case manager.Mentions(output.Stderr, "GPG check FAILED", "Signature verification failed"):
		lead = "Failed to validate GPG signature"
		failures = append(regexp.MustCompile(`(?m)^(Package .* is not signed|Public key for .*)`).FindAllString(output.Stdout, -1), failures...)
	case t.State == "absent" || len(t.Name) == 0:
		lead = t.program + " failed"
	}
	t.call.Result["failures"] = failures
	return errors.New(lead + ": " + strings.Join(failures, " "))
}
