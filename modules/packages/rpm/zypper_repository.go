package rpm

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/modules/packages/manager"
)

// ZypperRepository stands in for community.general.zypper_repository.
var ZypperRepository = &module.Module{
	Name:            "zypper_repository",
	Peers:           []string{"community.general.zypper_repository"},
	InterpreterOnly: true,
	Summary:         "Add, change or remove a repository of zypper",
	Description:     []string{"A repository that differs is removed and added again. If zypper refuses the new one, the old one is put back."},
	Options: option.Table{
		{Name: "name", Doc: "The repository's alias. A `.repo` file brings its own."},
		{Name: "repo", Doc: "Its URL, or the path or URL of a `.repo` file. With `runrefresh`, `*` stands for all."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether zypper has it."},
		{Name: "description", Doc: "Its name for people."},
		{Name: "priority", Type: option.Int, Doc: "Its rank. The lowest number wins."},
		toggle("enabled", true, "Whether zypper uses it."),
		toggle("autorefresh", true, "Whether zypper refreshes it by itself.", "refresh"),
		toggle("disable_gpg_check", false, "Do not check its signatures."),
		toggle("auto_import_keys", false, "Refresh it after a change, and trust its key."),
		toggle("runrefresh", false, "Refresh it, even if nothing changed."),
		toggle("overwrite_multiple", false, "If one repository has the alias and another the URL, replace both."),
	},
	Examples: `
- name: Add a vendor's repository
  community.general.zypper_repository:
    name: example
    repo: https://packages.example.org/suse
    auto_import_keys: true
`,
	Returns: []module.Return{
		{Name: "repodata", Type: option.Dict, Doc: "The wanted settings, as zypper spells them."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
	},
	Logic: module.Converges(runZypperRepository),
}

type zypperRepositoryTask struct {
	Name, Repo, State, Description                string
	Priority                                      *int
	Enabled, Autorefresh, DisableGPGCheck         bool
	AutoImportKeys, Runrefresh, OverwriteMultiple bool

	call *module.Call
}

type zypperRepo struct {
	Alias       string `xml:"alias,attr"`
	Name        string `xml:"name,attr"`
	Priority    int    `xml:"priority,attr"`
	Enabled     bool   `xml:"enabled,attr"`
	Autorefresh bool   `xml:"autorefresh,attr"`
	GPGCheck    bool   `xml:"gpgcheck,attr"`
	Metalink    string `xml:"metalink,attr"`
	URL         string `xml:"url"`
}

//nolint:staticcheck // These are the Python module's words.
func (t *zypperRepositoryTask) Validate() error {
	switch isFile := strings.HasSuffix(t.Repo, ".repo"); {
	case t.Repo == "*" || t.Name == "*":
		if !t.Runrefresh {
			return errors.New("repo=* can only be used with the runrefresh option.")
		}
	case t.State == "present" && t.Repo == "":
		return errors.New("Module option state=present requires repo")
	case t.Repo == "" && t.Name == "":
		return errors.New("Alias or repo parameter required when state=absent")
	case isFile && t.Name != "":
		return errors.New("Incompatible option: 'name'. A .repo file brings its own")
	case !isFile && t.Name == "" && t.State == "present":
		return errors.New("Name required when adding non-repo files.")
	}
	return errors.Join(manager.OneLine("name", t.Name), manager.OneLine("repo", t.Repo), manager.OneLine("description", t.Description))
}

func runZypperRepository(call *module.Call, t *zypperRepositoryTask) error {
	t.call = call
	waitForZyppersLock(call.Host)
	if t.Repo == "*" || t.Name == "*" {
		call.Result["runrefresh"] = true
		return manager.Prepare(call, func() error { return t.refresh() })
	}
	if source := t.Repo; strings.HasSuffix(source, ".repo") {
		if err := t.readRepoFile(); err != nil && t.State == "present" {
			return err
		} else if err != nil {
			t.Name = strings.TrimSuffix(path.Base(source), ".repo")
			call.Warn("%v. The repository is taken to have the alias %s.", err, t.Name)
		}
	}
	digit := map[bool]string{true: "1", false: "0"}
	settings := map[string]any{"url": nil, "alias": nil, "name": nil, "priority": t.Priority,
		"enabled": digit[t.Enabled], "gpgcheck": digit[!t.DisableGPGCheck], "autorefresh": digit[t.Autorefresh]}
	for key, text := range map[string]string{"url": t.Repo, "alias": t.Name, "name": t.Description} {
		if text != "" {
			settings[key] = text
		}
	}
	call.Result["repodata"], call.Result["state"] = settings, t.State
	_, err := call.Converge(converge.Resource{
		Kind: "zypper's", Name: "repositories", Scope: "zypper", Plan: t.plan, Undoers: []converge.AnyUndoer{reposUndoer},
	})
	return err
}

// readRepoFile takes the settings from a .repo file, in the place of the task's.
func (t *zypperRepositoryTask) readRepoFile() error {
	content, err := manager.Read(t.call.Host, t.Repo, true)
	if err != nil {
		return err
	}
	parsed, err := parseRepoFile(string(content))
	if err != nil {
		return fmt.Errorf("the .repo file could not be parsed: %w", err)
	}
	sections := parsed.sections()
	if len(sections) != 1 || parsed.settings(sections[0])["baseurl"] == "" {
		return fmt.Errorf("the .repo file must hold one repository with a baseurl; it holds %d", len(sections))
	}
	settings := parsed.settings(sections[0])
	isOn := func(key string, otherwise bool) bool {
		if truth, given := option.Convert(option.Bool, settings[key]); given {
			return truth == true
		}
		return otherwise
	}
	t.Name, t.Repo, t.Description = sections[0], manager.Lines(settings["baseurl"])[0], cmp.Or(settings["name"], t.Description)
	t.Enabled, t.Autorefresh, t.DisableGPGCheck = isOn("enabled", t.Enabled), isOn("autorefresh", t.Autorefresh), !isOn("gpgcheck", !t.DisableGPGCheck)
	t.AutoImportKeys = t.AutoImportKeys || settings["gpgkey"] != ""
	return nil
}

func zypper(words ...string) []string {
	return append([]string{"zypper", "--quiet", "--non-interactive"}, words...)
}

func (t *zypperRepositoryTask) refresh(alias ...string) error {
	_, err := manager.Change(t.call.Host, zypper(slices.Concat(manager.When(t.AutoImportKeys, "--gpg-auto-import-keys"), []string{"refresh", "--force", "--"}, alias)...)...)
	return err
}

// existing returns the repositories that have the task's alias or its URL.
func (t *zypperRepositoryTask) existing() ([]zypperRepo, error) {
	const noRepositories = 6
	output, err := manager.Query(t.call.Host, zypper("--xmlout", "repos")...)
	if output.Status == noRepositories {
		return nil, nil
	}
	var list struct {
		Repos []zypperRepo `xml:"repo-list>repo"`
	}
	if err == nil {
		err = xml.Unmarshal([]byte(output.Stdout), &list)
	}
	return slices.DeleteFunc(list.Repos, func(repo zypperRepo) bool { return repo.Alias != t.Name && !t.hasURL(repo) }), err
}

// hasURL allows for the ways in which zypper rewrites a URL.
func (t *zypperRepositoryTask) hasURL(repo zypperRepo) bool {
	normal := func(url string) string {
		for variable, tag := range map[string]string{"$releasever": "%{VERSION}", "$basearch": "%{ARCH}"} {
			if strings.Contains(url, variable) {
				output, _ := manager.Query(t.call.Host, "rpm", "--query", "--queryformat", tag, "--file", "/etc/os-release")
				url = strings.ReplaceAll(url, variable, output.Stdout)
			}
		}
		return strings.TrimPrefix(strings.Replace(strings.TrimRight(url, "/"), ":///", ":/", 1), "dir:")
	}
	return t.Repo != "" && (normal(cmp.Or(repo.URL, repo.Metalink)) == normal(t.Repo) || slices.Contains(t.storedURLs(repo.Alias), t.Repo))
}

// storedURLs returns a repository's URLs as its file has them, with their variables and passwords.
func (t *zypperRepositoryTask) storedURLs(alias string) []string {
	content, _ := os.ReadFile(filepath.Join(t.dir(), alias+".repo"))
	parsed, err := parseRepoFile(string(content))
	if err != nil {
		return nil
	}
	return manager.Lines(parsed.settings(alias)["baseurl"])
}

func (t *zypperRepositoryTask) dir() string { return t.call.Host.Path("/etc/zypp/repos.d") }

func (t *zypperRepositoryTask) isWanted(repo zypperRepo) bool {
	return repo.Alias == t.Name && t.hasURL(repo) && cmp.Or(t.Description, repo.Name) == repo.Name &&
		(t.Priority == nil || *t.Priority == 0 || *t.Priority == repo.Priority) &&
		repo.Enabled == t.Enabled && repo.Autorefresh == t.Autorefresh && repo.GPGCheck != t.DisableGPGCheck
}

func (t *zypperRepositoryTask) plan() (*converge.Change, error) {
	old, err := t.existing()
	if err != nil {
		return nil, err
	}
	if len(old) > 1 && !t.OverwriteMultiple {
		return nil, fmt.Errorf("More than one repo matched: %s and %s. Set overwrite_multiple to replace them all", old[0].Alias, old[1].Alias) //nolint:staticcheck // The Python module's words.
	}
	change := &converge.Change{}
	if t.State == "absent" || len(old) != 1 || !t.isWanted(old[0]) {
		for _, repo := range old {
			change.Differences.Add(repo.Alias, repo.URL, nil)
			change.Steps = append(change.Steps, t.step(zypper("removerepo", "--", repo.Alias)))
		}
		if t.State == "present" {
			change.Differences.Add(t.Name, nil, t.Repo)
			change.Steps = append(change.Steps, t.step(t.addition()))
		}
	}
	if len(change.Steps) > 0 {
		saved, err := saveRepos(t.dir())
		if err != nil {
			return nil, err
		}
		change.Steps[0].Undo = reposUndoer.Saving(saved)
	}
	if t.State == "present" && (t.Runrefresh || t.AutoImportKeys && t.Enabled && len(change.Steps) > 0) {
		change.Steps = append(change.Steps, converge.Step{Effect: converge.Passive, Do: func() error { return t.refresh(t.Name) }})
	}
	return change, nil
}

func (t *zypperRepositoryTask) step(argv []string) converge.Step {
	command := manager.Command(argv...)
	command.KeepLocks = true
	return converge.Command(t.call.Host, "", command)
}

func (t *zypperRepositoryTask) addition() []string {
	words := slices.Concat([]string{"addrepo", "--check"}, manager.When(t.Description != "", "--name", t.Description),
		manager.When(!t.Enabled, "--disable"), manager.When(t.Autorefresh, "--refresh"),
		manager.When(t.DisableGPGCheck, "--no-gpgcheck"), manager.When(!t.DisableGPGCheck, "--gpgcheck"))
	if t.Priority != nil && *t.Priority != 0 {
		words = append(words, "--priority", strconv.Itoa(*t.Priority))
	}
	return zypper(append(words, "--", t.Repo, t.Name)...)
}

// savedRepos is all the files of zypper's repositories, since only zypper knows which it will touch.
type savedRepos struct {
	Dir   string          `json:"dir"`
	Files []file.Snapshot `json:"files"`
}

func saveRepos(dir string) (savedRepos, error) {
	saved := savedRepos{Dir: dir}
	paths, _ := filepath.Glob(dir + "/*.repo")
	for _, path := range paths {
		snapshot, err := file.Read(fileattr.Follow(path))
		if err != nil {
			return saved, err
		}
		saved.Files = append(saved.Files, snapshot)
	}
	return saved, nil
}

var reposUndoer = converge.Undoer[savedRepos]{Kind: "zypper repositories", Undo: func(saved savedRepos) (string, error) {
	now, err := saveRepos(saved.Dir)
	for _, snapshot := range now.Files {
		if !slices.ContainsFunc(saved.Files, func(old file.Snapshot) bool { return old.Path == snapshot.Path }) {
			err = errors.Join(err, os.Remove(snapshot.Path))
		}
	}
	for _, snapshot := range saved.Files {
		err = errors.Join(err, snapshot.Restore())
	}
	return "The repositories are back as they were", err
}}
