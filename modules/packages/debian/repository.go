package debian

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/modules/packages/manager"
)

// Repository stands in for ansible.builtin.apt_repository.
var Repository = &module.Module{
	Name:            "apt_repository",
	Peers:           []string{"ansible.builtin.apt_repository"},
	InterpreterOnly: true,
	Summary:         "Add or remove a line of apt's sources",
	Description: []string{
		"Looks in `sources.list` and in each `.list` file, and leaves all other lines as they are. If apt cannot update its lists afterwards, the files are put back.",
	},
	Options: slices.Concat(option.Table{
		{Name: "repo", Required: true, Doc: "A line such as `deb URL SUITE COMPONENT`, or `ppa:OWNER/NAME`."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether apt uses the source."},
		{Name: "filename", Doc: "The file for a new line, without `.list`. Unset, it is named after the URL."},
		{Name: "mode", Type: option.Raw, Doc: "Permissions of the file that gets a new line. A new file otherwise has 0644."},
		{Name: "update_cache", Aliases: []string{"update-cache"}, Type: option.Bool, Default: true, Doc: "Update apt's lists after a change."},
	}, retryOptions, option.Table{
		{Name: "codename", Doc: "The release of Ubuntu for a PPA. Unset, it is the host's."},
		{Name: "validate_certs", Type: option.Bool, Default: true, Doc: "Check the certificates of the servers that have a PPA's key."},
		{Name: "install_python_apt", Type: option.Bool, Default: true, Forwarded: true,
			Doc: "Allows the Python module to install `python3-apt`. gopack never needs it."},
	}),
	Examples: `
- name: Add the backports
  ansible.builtin.apt_repository:
    repo: deb http://deb.debian.org/debian trixie-backports main
    filename: backports
`,
	Returns: []module.Return{
		{Name: "repo", Type: option.Str, Doc: "The `repo` option."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "sources_added", Type: option.List, Doc: "The files that were made."},
		{Name: "sources_removed", Type: option.List, Doc: "The files that were removed."},
	},
	Logic: module.Converges(runRepository),
}

type repositoryTask struct {
	Repo, State, Filename, Codename string
	Mode                            any
	UpdateCache, ValidateCerts      bool
	Retries

	call  *module.Call
	paths aptPaths
	// source is the line, with single spaces and no comment.
	source string
	ppa    *ppa
}

func (t *repositoryTask) Validate() error {
	if t.Repo = strings.TrimSpace(t.Repo); t.Repo == "" {
		return errors.New("Please set argument 'repo' to a non-empty value") //nolint:staticcheck // The builtin's words.
	}
	return manager.OneLine("repo", t.Repo)
}

func runRepository(call *module.Call, t *repositoryTask) (err error) {
	t.call = call
	line := t.Repo
	if strings.HasPrefix(line, "ppa:") {
		if t.ppa, err = newPPA(call.Host, line, t.Codename); err != nil {
			return err
		}
		line = t.ppa.line()
	}
	var enabled bool
	if t.source, enabled = parseSource(line); !enabled || !isValidSource(t.source) {
		return fmt.Errorf("Invalid repository string: %s. It takes the form `deb [OPTIONS] URL SUITE COMPONENT`", line) //nolint:staticcheck // The builtin's words.
	}
	if t.paths, err = readPaths(call.Host); err != nil {
		return err
	}
	call.Result["repo"], call.Result["state"], call.Result["diff"] = t.Repo, t.State, []any{}
	call.Result["sources_added"], call.Result["sources_removed"] = []string{}, []string{}
	_, err = call.Converge(sourcesResource(t.plan))
	return err
}

// sourcesResource is all of apt's sources and keys. One lock covers them, since a task may touch several files.
func sourcesResource(plan converge.Plan) converge.Resource {
	return converge.Resource{Kind: "apt's", Name: "sources", Scope: "apt", Plan: plan, Undoers: []converge.AnyUndoer{file.Undoer}}
}

func (t *repositoryTask) plan() (*converge.Change, error) {
	h := t.call.Host
	lists, err := readSourceLists(t.paths)
	if err != nil {
		return nil, err
	}
	change := &converge.Change{}
	if t.State == "absent" {
		for _, list := range lists {
			list.remove(t.source)
		}
	} else if lists, err = t.add(change, lists); err != nil {
		return nil, err
	}
	added, removed := []string{}, []string{}
	for _, list := range lists {
		wanted := list.wanted()
		if string(wanted.Content) == string(list.old.Content) {
			continue
		}
		added = append(added, manager.When(!list.old.Exists, list.path)...)
		removed = append(removed, manager.When(wanted.Absent, list.path)...)
		edit, err := wanted.PlanFrom(h, list.old)
		if err != nil {
			return nil, err
		}
		change.Include(edit)
	}
	t.call.Result["sources_added"], t.call.Result["sources_removed"] = added, removed
	if t.UpdateCache && len(change.Steps) > 0 {
		change.Add("", func() error {
			_, err := t.update(h, t.paths, time.Minute)
			return err
		})
	}
	return change, nil
}

// add puts the line in one of the lists, unless one has it. A line that is commented out is used again.
func (t *repositoryTask) add(change *converge.Change, lists []*sourceList) ([]*sourceList, error) {
	if slices.ContainsFunc(lists, func(list *sourceList) bool { return list.find(t.source, true) >= 0 }) {
		return lists, nil
	}
	if t.ppa != nil {
		key, err := t.ppa.planKey(t.call.Host, t.ValidateCerts)
		if err != nil {
			return nil, err
		}
		change.Include(key)
	}
	if slices.ContainsFunc(lists, func(list *sourceList) bool { return list.enable(t.source) }) {
		return lists, nil
	}
	path := cmp.Or(t.Filename, t.suggestName()) + ".list"
	if !strings.Contains(path, "/") {
		path = filepath.Join(t.paths.sourceParts, path)
	}
	at := slices.IndexFunc(lists, func(list *sourceList) bool { return list.old.Path == fileattr.Follow(path) })
	if at < 0 {
		list, err := readSourceList(t.call.Host.Abs(path))
		if err != nil || list.find(t.source, true) >= 0 {
			return lists, err
		}
		at, lists = len(lists), append(lists, list)
	}
	lists[at].add(t.source)
	var err error
	lists[at].attributes, err = modeOf(t.call.Host, t.Mode)
	return lists, err
}

func modeOf(h *host.Host, mode any) (fileattr.Wanted, error) {
	return fileattr.Spec{Mode: mode}.Resolve(h)
}

// suggestName makes a file's name from the URL, without its scheme and its password.
func (t *repositoryTask) suggestName() string {
	address := strings.Fields(regexp.MustCompile(`\[[^\]]+\]|\w+://`).ReplaceAllString(t.source, "") + " source")[1]
	if t.ppa != nil {
		address = t.Repo + "_" + t.ppa.codename
	} else if _, rest, found := strings.Cut(address, "@"); found {
		address = rest
	}
	return strings.Join(regexp.MustCompile(`[a-zA-Z0-9]+`).FindAllString(address, -1), "_")
}
