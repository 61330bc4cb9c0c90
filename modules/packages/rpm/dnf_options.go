package rpm

import (
	"errors"
	"slices"
	"strings"
	"time"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
)

func names(name, doc string, aliases ...string) option.Option {
	return option.Option{Name: name, Aliases: aliases, Type: option.List, Elements: option.Str, Default: []string{}, Doc: doc}
}

func toggle(name string, standard bool, doc string, aliases ...string) option.Option {
	return option.Option{Name: name, Aliases: aliases, Type: option.Bool, Default: standard, Doc: doc}
}

var dnfTable = option.Table{
	names("name", "Packages, each as a name with an optional version, `NAME >= VERSION`, a wildcard, a file that it holds, `@GROUP`, or the path or URL of an RPM file.", "pkg"),
	{Name: "state", Choices: []string{"absent", "installed", "latest", "present", "removed"}, Doc: "Unset, it is `present`, or `absent` with `autoremove`."},
	{Name: "list", Doc: "Change nothing, and list `installed`, `available`, `updates`, `repos`, or the packages of this name."},
	toggle("update_cache", false, "Fetch the repositories' metadata first, however new it is.", "expire-cache"),
	toggle("cacheonly", false, "Use only what is in dnf's cache."),
	names("enablerepo", "Repositories to turn on for this task. Wildcards are allowed."),
	names("disablerepo", "Repositories to turn off for this task, before `enablerepo` counts."),
	names("exclude", "Packages to leave out."),
	{Name: "disable_excludes", Doc: "Ignore the exclusions that are configured in `main`, in one repository, or in `all`."},
	toggle("update_only", false, "Pass over the packages that are not installed."),
	toggle("security", false, "Take only upgrades that are marked as security fixes."),
	toggle("bugfix", false, "Take only upgrades that are marked as bug fixes."),
	toggle("allow_downgrade", false, "Allow an older version to replace a newer one. Otherwise the newer one stays."),
	toggle("allowerasing", false, "Allow removing packages that are in the way."),
	toggle("autoremove", false, "Remove the dependencies that nothing needs any more."),
	toggle("install_weak_deps", true, "Also install recommended packages."),
	toggle("skip_broken", false, "Pass over packages whose dependencies cannot be met."),
	{Name: "best", Type: option.Bool, Doc: "Fail if the newest version cannot be installed. Unset, dnf's configuration decides."},
	{Name: "nobest", Type: option.Bool, Doc: "The opposite of `best`."},
	toggle("disable_gpg_check", false, "Do not check the packages' signatures."),
	toggle("sslverify", true, "Check the repositories' certificates."),
	toggle("validate_certs", true, "Check the certificate when `name` is a URL."),
	toggle("download_only", false, "Download the packages, and do not install them."),
	{Name: "download_dir", Doc: "Where `download_only` puts them."},
	{Name: "installroot", Default: "/", Doc: "The root of the system to change."},
	{Name: "releasever", Doc: "The release whose repositories to use."},
	{Name: "conf_file", Doc: "Another configuration file for dnf."},
	names("enable_plugin", "Plugins to turn on for this task."),
	names("disable_plugin", "Plugins to turn off for this task."),
	{Name: "lock_timeout", Type: option.Int, Default: 30, Doc: "Seconds to wait for another program to release dnf's locks."},
	{Name: "install_repoquery", Type: option.Bool, Forwarded: true, Doc: "Older roles set this. It has no effect on the Python module either."},
}

var dnfRules = []option.Rule{option.Exclusive("name", "list"), option.Exclusive("best", "nobest")}

var dnfReturns = []module.Return{
	{Name: "results", Type: option.List, Doc: "A line for each package that came or went, as in `Installed: nginx-2:1.26.3-1.fc42.x86_64`. With `list`, what was found."},
	{Name: "failures", Type: option.List, When: "dnf failed", Doc: "The causes."},
	{Name: "rc", Type: option.Int, When: "it is not dnf 4's `list`", Doc: "0, or 1 after a failure."},
}

const dnfDescription = "A task with nothing to do is answered from RPM's database, and `changed` says whether that database changed."

// Dnf stands in for ansible.builtin.dnf.
var Dnf = &module.Module{
	Name:            "dnf",
	Peers:           []string{"ansible.builtin.dnf"},
	InterpreterOnly: true,
	Summary:         "Install, upgrade or remove RPM packages with dnf 4, also for `yum` and `package`",
	Description:     []string{"Drives the host's `dnf`. " + dnfDescription},
	Options: slices.Concat(dnfTable, option.Table{
		{Name: "use_backend", Default: "auto", Choices: []string{"auto", "dnf", "yum", "yum4", "dnf4", "dnf5"}, Forwarded: true,
			Doc: "Ansible reads this on the controller, to choose between this module and `dnf5`."},
	}),
	Rules: dnfRules,
	Examples: `
- name: Install a web server
  ansible.builtin.dnf:
    name: [nginx, "@Development Tools"]
`,
	Returns: dnfReturns,
	Logic:   module.Converges(func(call *module.Call, o *dnfOptions) error { return runDnf(call, o, false) }),
}

// Dnf5 stands in for ansible.builtin.dnf5.
var Dnf5 = &module.Module{
	Name:            "dnf5",
	Peers:           []string{"ansible.builtin.dnf5"},
	InterpreterOnly: true,
	Summary:         "The same with dnf 5, which Ansible picks for `dnf`, `yum` and `package` where the host has it",
	Description:     []string{"Drives the host's `dnf5`. " + dnfDescription},
	Options: slices.Concat(dnfTable, option.Table{
		{Name: "auto_install_module_deps", Type: option.Bool, Default: true, Forwarded: true,
			Doc: "Allows the Python module to install `python3-libdnf5`. gopack never needs it."},
	}),
	Rules: dnfRules,
	Examples: `
- name: Apply the security fixes
  ansible.builtin.dnf5:
    name: "*"
    state: latest
    security: true
`,
	Returns: dnfReturns,
	Logic:   module.Converges(func(call *module.Call, o *dnfOptions) error { return runDnf(call, o, true) }),
}

type dnfOptions struct {
	Name, Enablerepo, Disablerepo, Exclude, EnablePlugin, DisablePlugin []string
	State, List, DisableExcludes                                        string
	DownloadDir, Installroot, Releasever, ConfFile                      string
	UpdateCache, Cacheonly, UpdateOnly, Security, Bugfix                bool
	AllowDowngrade, Allowerasing, Autoremove, InstallWeakDeps           bool
	SkipBroken, DisableGPGCheck, SSLVerify, ValidateCerts, DownloadOnly bool
	Best, Nobest                                                        *bool
	LockTimeout                                                         time.Duration
}

func (o *dnfOptions) Validate() error {
	for _, list := range []*[]string{&o.Name, &o.Enablerepo, &o.Disablerepo, &o.Exclude} {
		*list = manager.Lines(strings.ReplaceAll(strings.Join(*list, ","), ",", "\n"))
	}
	for _, name := range o.Name {
		if strings.Contains(name, " ") && !strings.ContainsAny(name, "@<=>/") {
			return errors.New("name holds a space separated string of packages: " + name + ". Give a list, or use commas")
		}
	}
	switch {
	case o.Autoremove && o.State != "" && o.State != "absent":
		return errors.New("Autoremove should be used alone or with state=absent") //nolint:staticcheck // The builtin's words.
	case o.Autoremove || o.State == "removed":
		o.State = "absent"
	}
	if o.Nobest != nil {
		o.Best = new(!*o.Nobest)
	}
	return manager.CheckNames(o.Name...)
}
