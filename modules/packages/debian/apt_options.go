package debian

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
)

// Apt stands in for ansible.builtin.apt.
var Apt = &module.Module{
	Name:            "apt",
	Peers:           []string{"ansible.builtin.apt"},
	InterpreterOnly: true,
	Summary:         "Install, upgrade or remove Debian packages, also for `package`",
	Description: []string{
		"Drives `apt-get`. A task with nothing to do is answered from dpkg's database, and `changed` says whether that database changed.",
	},
	Options: slices.Concat(option.Table{
		{Name: "name", Aliases: []string{"package", "pkg"}, Type: option.List, Elements: option.Str,
			Doc: "Packages, each as `NAME`, `NAME=VERSION` or `NAME>=VERSION`. A name, and a version after `=`, may hold shell wildcards."},
		{Name: "state", Default: "present", Choices: []string{"absent", "build-dep", "latest", "present", "fixed"},
			Doc: "`build-dep` installs what building the packages takes. `fixed` also mends broken dependencies."},
		{Name: "deb", Type: option.Path, Doc: "The path or URL of a package file to install, with its dependencies. Commas separate several paths."},
		{Name: "upgrade", Default: "no", Choices: []string{"dist", "full", "no", "safe", "yes"},
			Doc: "Upgrade all packages. `dist` and `full` may also remove some."},
		{Name: "update_cache", Aliases: []string{"update-cache"}, Type: option.Bool,
			Doc: "Update apt's lists first. Unset, that is done only on a host that has no lists yet."},
		{Name: "cache_valid_time", Type: option.Int, Default: 0, Doc: "Update the lists if they are older than this many seconds."},
	}, retryOptions, option.Table{
		{Name: "default_release", Aliases: []string{"default-release"}, Doc: "The release to prefer, as with `apt-get -t`."},
		{Name: "install_recommends", Aliases: []string{"install-recommends"}, Type: option.Bool,
			Doc: "Also install recommended packages. Unset, apt's configuration decides, and `deb` installs none."},
		{Name: "only_upgrade", Type: option.Bool, Default: false, Doc: "Pass over the packages that are not installed."},
		{Name: "purge", Type: option.Bool, Default: false, Doc: "Remove a package's configuration with it."},
		{Name: "autoremove", Type: option.Bool, Default: false, Doc: "Remove the dependencies that nothing needs any more."},
		{Name: "fail_on_autoremove", Type: option.Bool, Default: false, Doc: "Fail if installing or upgrading would remove a package."},
		{Name: "autoclean", Type: option.Bool, Default: false, Doc: "In a task with no packages, delete the downloaded files that no repository offers any more."},
		{Name: "clean", Type: option.Bool, Default: false, Doc: "Delete all downloaded package files first."},
		{Name: "allow_downgrade", Aliases: []string{"allow-downgrade", "allow_downgrades", "allow-downgrades"}, Type: option.Bool, Default: false,
			Doc: "Allow an older version to replace a newer one."},
		{Name: "allow_unauthenticated", Aliases: []string{"allow-unauthenticated"}, Type: option.Bool, Default: false,
			Doc: "Allow packages that no trusted key vouches for."},
		{Name: "allow_change_held_packages", Type: option.Bool, Default: false, Doc: "Allow changes to packages that are on hold."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Turn off apt's safety checks, and with `deb` those of dpkg."},
		{Name: "force_apt_get", Type: option.Bool, Default: false, Doc: "Upgrade with `apt-get` even where `aptitude` is installed."},
		{Name: "dpkg_options", Default: "force-confdef,force-confold", Doc: "Options for dpkg, without their dashes and with commas between them."},
		{Name: "policy_rc_d", Type: option.Int,
			Doc: "The status with which `/usr/sbin/policy-rc.d` exits during the task. With 101, packages start no services."},
		{Name: "lock_timeout", Type: option.Int, Default: 60, Doc: "Seconds to wait for another program to release apt's locks."},
		{Name: "auto_install_module_deps", Type: option.Bool, Default: true, Forwarded: true,
			Doc: "Allows the Python module to install `python3-apt`. gopack never needs it."},
	}),
	Rules: []option.Rule{option.Exclusive("deb", "name", "upgrade")},
	Examples: `
- name: Install a web server
  ansible.builtin.apt:
    name: [nginx, ssl-cert]
    cache_valid_time: 3600
`,
	Returns: []module.Return{
		{Name: "cache_updated", Type: option.Bool, When: "installing, or only updating", Doc: "Whether the lists were fetched."},
		{Name: "cache_update_time", Type: option.Int, When: "installing, or only updating", Doc: "When they were last fetched, in seconds since 1970."},
		manager.Stdout, manager.Stderr,
	},
	Logic: module.Converges(runApt),
}

type aptOptions struct {
	Name                                                          []string
	State, Deb, Upgrade, DefaultRelease, DpkgOptions              string
	UpdateCache, InstallRecommends                                *bool
	CacheValidTime, LockTimeout                                   time.Duration
	OnlyUpgrade, Purge, Autoremove, FailOnAutoremove              bool
	Autoclean, Clean, Force, ForceAptGet                          bool
	AllowDowngrade, AllowUnauthenticated, AllowChangeHeldPackages bool
	PolicyRcD                                                     *int
	Retries
}

// Validate also turns `name: "*"` into an upgrade, which is its only meaning.
func (o *aptOptions) Validate() error {
	if o.Deb != "" && o.State != "present" {
		return errors.New("deb only supports state=present")
	}
	all := slices.Contains(o.Name, "*")
	o.Name = slices.DeleteFunc(o.Name, func(name string) bool { return name == "*" })
	if all && o.State == "latest" {
		if o.Upgrade = "yes"; len(o.Name) > 0 {
			return errors.New("unable to install additional packages when upgrading all installed packages")
		}
	}
	for i, name := range o.Name {
		if o.Name[i] = strings.TrimSpace(name); strings.Count(name, "=") > 1 {
			return fmt.Errorf("invalid package spec: %s", name)
		}
	}
	return nil
}

func (o *aptOptions) dpkgFlags() (flags []string) {
	for name := range strings.SplitSeq(o.DpkgOptions, ",") {
		if name = strings.TrimSpace(name); name != "" {
			flags = append(flags, "--"+name)
		}
	}
	return flags
}

// frontEnd begins the command line of apt-get or aptitude.
func (o *aptOptions) frontEnd(program string) []string {
	argv := []string{program, "-y", "-o", fmt.Sprintf("DPkg::Lock::Timeout=%.0f", o.LockTimeout.Seconds())}
	for _, flag := range o.dpkgFlags() {
		argv = append(argv, "-o", "Dpkg::Options::="+flag)
	}
	if o.InstallRecommends != nil {
		argv = append(argv, "-o", fmt.Sprintf("APT::Install-Recommends=%t", *o.InstallRecommends))
	}
	return slices.Concat(argv, manager.When(o.DefaultRelease != "", "-t", o.DefaultRelease),
		manager.When(o.AllowUnauthenticated, "-o", "APT::Get::AllowUnauthenticated=true"))
}

// aptGet returns the command line of apt-get. The words are its command and further options.
func (o *aptOptions) aptGet(words []string, packages ...string) []string {
	removes := words[0] == "remove" || words[0] == "autoremove"
	return slices.Concat(o.frontEnd("apt-get"),
		manager.When(o.Force, "--force-yes"),
		manager.When(o.AllowDowngrade, "--allow-downgrades"),
		manager.When(o.AllowChangeHeldPackages, "--allow-change-held-packages"),
		manager.When(o.FailOnAutoremove && !removes, "--no-remove"),
		manager.When(o.Purge && removes, "--purge"),
		words, manager.When(len(packages) > 0, "--"), packages)
}

func (o *aptOptions) withAutoremove(words ...string) []string {
	return slices.Concat(words, manager.When(o.Autoremove, "--auto-remove"))
}
