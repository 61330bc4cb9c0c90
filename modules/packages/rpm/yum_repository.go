package rpm

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/modules/packages/manager"
)

func setting(name string, kind option.Type, doc string, aliases ...string) option.Option {
	row := option.Option{Name: name, Aliases: aliases, Type: kind, Forwarded: true, Doc: doc}
	if kind == option.List {
		row.Elements = option.Str
	}
	return row
}

const forOldYum = "A setting of yum 3, which older roles give. It is written as it is."

// yumSettings are the options that become settings of the same name. dnf.conf(5) describes each.
var yumSettings = option.Table{
	setting("baseurl", option.List, "The repository's addresses."),
	setting("metalink", option.Str, "The address of a metalink file that lists its mirrors."),
	setting("mirrorlist", option.Str, "The address of a plain list of its mirrors."),
	setting("enabled", option.Bool, "Whether dnf uses it."),
	setting("gpgcheck", option.Bool, "Check the signatures of its packages."),
	setting("repo_gpgcheck", option.Bool, "Check the signature of its metadata."),
	setting("gpgkey", option.List, "The addresses of its keys."),
	setting("exclude", option.List, "Packages not to take from it.", "excludepkgs"),
	setting("includepkgs", option.List, "The only packages to take from it."),
	setting("priority", option.Str, "Its rank from 1 to 99. The lowest number wins, whatever the versions are."),
	setting("cost", option.Str, "Decides among repositories of one priority. The lowest wins."),
	setting("module_hotfixes", option.Bool, "Offer its packages even where a module stream has others."),
	setting("enablegroups", option.Bool, "Use its groups of packages."),
	setting("skip_if_unavailable", option.Bool, "Go on without it if it cannot be reached."),
	setting("metadata_expire", option.Str, "How long its metadata stays fresh."),
	setting("countme", option.Bool, "Let its server count this host once a week."),
	setting("bandwidth", option.Str, "The link's speed, of which `throttle` may be a percentage."),
	setting("throttle", option.Str, "The highest speed of downloads."),
	setting("timeout", option.Str, "Seconds to wait for its server."),
	setting("retries", option.Str, "How often to try a download."),
	setting("deltarpm_percentage", option.Str, "The largest delta to use, as a percentage of the package."),
	{Name: "failovermethod", Choices: []string{"roundrobin", "priority"}, Forwarded: true, Doc: "The order in which to try its addresses."},
	{Name: "ip_resolve", Choices: []string{"4", "6", "IPv4", "IPv6", "whatever"}, Forwarded: true, Doc: "The version of IP to reach it by."},
	setting("include", option.Str, "The address of a file with more settings."),
	setting("s3_enabled", option.Bool, "Reach it through the plugin for Amazon S3."),
	setting("username", option.Str, "The login for its server."),
	{Name: "password", Secret: true, Forwarded: true, Doc: "The password for its server."},
	setting("proxy", option.Str, "The proxy to reach it through."),
	setting("proxy_username", option.Str, "The login for the proxy."),
	{Name: "proxy_password", Secret: true, Forwarded: true, Doc: "The password for the proxy."},
	setting("sslverify", option.Bool, "Check its server's certificate.", "validate_certs"),
	setting("sslcacert", option.Str, "The file of authorities to check it against.", "ca_cert"),
	setting("sslclientcert", option.Str, "The file of this host's certificate.", "client_cert"),
	setting("sslclientkey", option.Str, "The file of this host's key.", "client_key"),
	setting("async", option.Bool, forOldYum),
	setting("deltarpm_metadata_percentage", option.Str, forOldYum),
	setting("gpgcakey", option.Str, forOldYum),
	setting("http_caching", option.Str, forOldYum),
	setting("keepalive", option.Bool, forOldYum),
	setting("keepcache", option.Str, forOldYum),
	setting("metadata_expire_filter", option.Str, forOldYum),
	setting("mirrorlist_expire", option.Str, forOldYum),
	setting("protect", option.Bool, forOldYum),
	setting("ssl_check_cert_permissions", option.Bool, forOldYum),
	setting("ui_repoid_vars", option.Str, forOldYum),
}

// YumRepository stands in for ansible.builtin.yum_repository.
var YumRepository = &module.Module{
	Name:            "yum_repository",
	Peers:           []string{"ansible.builtin.yum_repository"},
	InterpreterOnly: true,
	Summary:         "Add, change or remove a repository of dnf",
	Description: []string{
		"Owns one section of a `.repo` file: a setting that the task does not give is removed. Comments and other sections stay. The file goes with its last section.",
	},
	Options: fileoption.WithOptions(slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The repository's ID, which heads its section."},
		{Name: "description", Doc: "Its name for people."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the section exists."},
		{Name: "file", Doc: "The file's name, without `.repo`. Unset, it is `name`."},
		{Name: "reposdir", Type: option.Path, Default: "/etc/yum.repos.d", Doc: "The file's folder."},
	}, yumSettings)),
	Rules: []option.Rule{option.NeedsIf("state", "present", "description"), func(args option.Args) error {
		if args.String("state") == "present" && option.OneOf("baseurl", "mirrorlist", "metalink")(args) != nil {
			return errors.New("state is present but any of the following are missing: baseurl, mirrorlist, metalink")
		}
		return nil
	}},
	Examples: `
- name: Add a vendor's repository
  ansible.builtin.yum_repository:
    name: example
    description: Example's packages
    baseurl: https://packages.example.org/el/$releasever/$basearch
    gpgkey: https://packages.example.org/key.asc
    gpgcheck: true
`,
	Returns: []module.Return{
		{Name: "repo", Type: option.Str, Doc: "The `name` option."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
	},
	Logic: module.Converges(runYumRepository),
}

type yumRepositoryOptions struct {
	Name, Description, State, File, Reposdir string
	fileoption.Options
}

func (o *yumRepositoryOptions) Validate() error {
	if o.Name == "" || strings.ContainsAny(o.Name, "[]") {
		return fmt.Errorf("%q cannot be the ID of a repository", o.Name)
	}
	return manager.OneLine("name", o.Name)
}

func (o *yumRepositoryOptions) settings(args option.Args) (map[string]string, error) {
	settings := map[string]string{"name": strings.TrimSpace(o.Description)}
	err := manager.OneLine("description", settings["name"])
	for _, row := range yumSettings {
		switch v := args.Value(row.Name).(type) {
		case bool:
			settings[row.Name] = map[bool]string{true: "1", false: "0"}[v]
		case string:
			settings[row.Name] = strings.TrimSpace(v)
			err = cmp.Or(err, manager.OneLine(row.Name, settings[row.Name]))
		case []any:
			separator := map[bool]string{true: "\n", false: " "}[row.Name == "baseurl" || row.Name == "gpgkey"]
			settings[row.Name] = strings.Join(manager.Lines(strings.ReplaceAll(strings.Join(args.Strings(row.Name), "\n"), "\r", "\n")), separator)
		}
	}
	return settings, err
}

func runYumRepository(call *module.Call, o *yumRepositoryOptions) error {
	if !fileattr.IsDir(o.Reposdir) {
		return fmt.Errorf("Repo directory '%s' does not exist.", o.Reposdir) //nolint:staticcheck // The builtin's words.
	}
	settings, err := o.settings(call.Args)
	if err != nil {
		return err
	}
	attributes, err := o.Wanted(call)
	if err != nil {
		return err
	}
	path := cmp.Or(o.File, o.Name) + ".repo"
	if !filepath.IsAbs(path) {
		path = filepath.Join(o.Reposdir, path)
	}
	target := fileattr.Follow(path)
	call.Result["repo"], call.Result["state"] = o.Name, o.State
	_, err = call.Converge(file.Resource(target, func() (*converge.Change, error) {
		old, err := file.Read(target)
		if err != nil {
			return nil, err
		}
		repos, err := parseRepoFile(string(old.Content))
		if err != nil {
			return nil, fmt.Errorf("cannot edit %s: %w", path, err)
		}
		for _, section := range repos.sections() {
			for _, key := range []string{"password", "proxy_password"} {
				if secret := repos.settings(section)[key]; secret != "" {
					call.Hide(secret)
				}
			}
		}
		had := repos.sections() != nil
		if o.State == "present" {
			repos.set(o.Name, settings)
		} else {
			repos.remove(o.Name)
		}
		gone := repos.sections() == nil && (!old.Exists || had && target == path)
		return file.File{Path: target, Content: []byte(repos.String()), Absent: gone, Attributes: attributes}.PlanFrom(call.Host, old)
	}))
	return err
}
