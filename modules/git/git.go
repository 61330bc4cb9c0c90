// Package git stands in for Ansible's git module. It drives the host's own git.
package git

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// Git stands in for ansible.builtin.git.
var Git = &module.Module{
	Name: "git", Peers: []string{"ansible.builtin.git"}, InterpreterOnly: true,
	Summary:     "Check out a Git repository",
	Description: []string{"Runs the host's `git`. Without `force`, it does not discard edits, local commits or untracked files."},
	Options: option.Table{
		{Name: "repo", Aliases: []string{"name"}, Required: true, Doc: "The repository's address or path."},
		{Name: "dest", Type: option.Path, Doc: "The folder to check out into. Only `clone: false` does without one."},
		{Name: "version", Default: "HEAD", Doc: "A branch, a tag or a commit. `HEAD` is the branch that is checked out, or else the repository's default."},
		{Name: "remote", Default: "origin", Doc: "The name that the repository has in the clone."},
		{Name: "refspec", Doc: "More to fetch, for a `version` that no branch or tag leads to."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Discard local work that is in the way, and follow tags that have moved."},
		{Name: "clone", Type: option.Bool, Default: true, Doc: "Clone if there is no clone. With false, only `after` is found out."},
		{Name: "update", Type: option.Bool, Default: true, Doc: "Bring an existing clone up to date."},
		{Name: "depth", Type: option.Int, Doc: "How many commits of history to fetch. A `version` that is a commit needs `refspec` for this."},
		{Name: "single_branch", Type: option.Bool, Default: false, Doc: "Clone the history of one branch only."},
		{Name: "reference", Doc: "A repository on the host to borrow objects from."},
		{Name: "bare", Type: option.Bool, Default: false, Doc: "Keep all branches and tags, and no working tree."},
		{Name: "separate_git_dir", Type: option.Path, Doc: "Where to keep what is usually in `.git`. An existing one is moved there."},
		{Name: "recursive", Type: option.Bool, Default: true, Doc: "Check out the submodules too."},
		{Name: "track_submodules", Type: option.Bool, Default: false, Doc: "Move each submodule to the newest commit of its branch."},
		{Name: "verify_commit", Type: option.Bool, Default: false, Doc: "Require a good signature on the commit or the tag."},
		{Name: "gpg_allowlist", Type: option.List, Elements: option.Str, Default: []string{}, Doc: "With `verify_commit`, the fingerprints of the only keys that count."},
		{Name: "key_file", Type: option.Path, Doc: "A private SSH key on the host."},
		{Name: "ssh_opts", Doc: "More arguments for `ssh`."},
		{Name: "accept_hostkey", Type: option.Bool, Default: false, Doc: "Accept any SSH key of the server."},
		{Name: "accept_newhostkey", Type: option.Bool, Default: false, Doc: "Accept the SSH key of a server that is not known yet."},
		{Name: "umask", Type: option.Raw, Doc: "The umask for the new files, as quoted octal digits."},
		{Name: "executable", Type: option.Path, Doc: "The program to run in place of `git`."},
		{Name: "archive", Type: option.Path, Doc: "Also keep the files in this `.zip`, `.tar`, `.tar.gz` or `.tgz` file."},
		{Name: "archive_prefix", Doc: "What each name in `archive` begins with."},
	},
	Rules: []option.Rule{
		option.Exclusive("separate_git_dir", "bare"), option.Exclusive("accept_hostkey", "accept_newhostkey"), option.Needs("archive_prefix", "archive"),
	},
	Examples: `
- name: Check out the application
  ansible.builtin.git:
    repo: https://git.example.com/app.git
    dest: /srv/app
    version: v1.4.0
`,
	Returns: []module.Return{
		{Name: "before", Type: option.Str, Doc: "The commit before the task, or null if there was no clone."},
		{Name: "after", Type: option.Str, Doc: "The commit after the task."},
		{Name: "remote_url_changed", Type: option.Bool, When: "a clone is updated", Doc: "Whether it had another address for `remote`."},
		{Name: "submodules_changed", Type: option.Bool, When: "a submodule changed", Doc: "True."},
		{Name: "git_dir_before", Type: option.Str, When: "`separate_git_dir` moved the folder", Doc: "Where it was."},
		{Name: "git_dir_now", Type: option.Str, When: "`separate_git_dir` moved the folder", Doc: "Where it is."},
	},
	Logic: module.Converges(checkOut),
}

type task struct {
	Repo, Dest, Version, Remote, Refspec, Reference, SeparateGitDir string
	KeyFile, SSHOpts, Executable, Archive, ArchivePrefix            string
	Force, Clone, Update, SingleBranch, Bare, Recursive             bool
	TrackSubmodules, VerifyCommit, AcceptHostKey, AcceptNewHostKey  bool
	Depth                                                           int
	GPGAllowlist                                                    []string
	Umask                                                           any

	call *module.Call
	// umask is empty if the task sets none.
	umask string
	// listed is the repository's answer to the command in asked.
	asked  string
	listed map[string]string
}

func (t *task) Validate() error {
	if t.Dest == "" && t.Clone {
		return errors.New("the destination directory must be specified unless clone=no")
	}
	for _, text := range []string{t.Repo, t.Version, t.Remote, t.Refspec} {
		if strings.HasPrefix(text, "-") {
			return fmt.Errorf("%q begins with a dash, so git would take it for an option", text)
		}
	}
	if t.Archive != "" && t.archiveFormat() == "" {
		return fmt.Errorf("the name of the archive %s must end in .zip, .tar, .tar.gz or .tgz", t.Archive)
	}
	if t.Umask == nil {
		return nil
	}
	digits, quoted := t.Umask.(string)
	bits, err := strconv.ParseUint(strings.TrimPrefix(digits, "0o"), 8, 9)
	if !quoted {
		return errors.New("umask must be defined as a quoted octal integer")
	} else if err != nil {
		return fmt.Errorf("umask must be an octal integer, and %q is not", digits)
	}
	t.umask = strconv.FormatUint(bits, 8)
	return nil
}

func checkOut(call *module.Call, t *task) error {
	t.call, t.Executable, t.Version = call, cmp.Or(t.Executable, "git"), cmp.Or(t.Version, "HEAD")
	if err := call.Require(t.Executable); err != nil {
		return err
	}
	// With a plain path, git would ignore depth.
	if strings.HasPrefix(t.Repo, "/") || strings.HasPrefix(t.Repo, "~") {
		t.Repo = "file://" + call.Host.ExpandPath(t.Repo)
	}
	if address, err := url.Parse(t.Repo); err == nil {
		if password, has := address.User.Password(); has {
			call.Hide(password)
		}
	}
	if t.Dest != "" {
		t.Dest = call.Host.Abs(t.Dest)
	}
	if t.SeparateGitDir != "" {
		t.SeparateGitDir = fileattr.RealPath(t.SeparateGitDir)
	}
	outcome, err := call.Converge(converge.Resource{Kind: "repository", Name: t.Dest, Scope: "git", Plan: t.plan})
	if gitDir, _ := t.gitDir(); err != nil || t.Archive == "" || gitDir == "" || (call.Check && outcome.Changed) {
		return err
	}
	packed := file.Generated{Replacement: fileattr.Replacement{Path: call.Host.Abs(t.Archive)}, Write: t.writeArchive}
	_, err = call.Converge(file.Resource(packed.Path, func() (*converge.Change, error) { return packed.Plan(call.Host) }))
	return err
}

func (t *task) archiveFormat() string {
	return map[string]string{".zip": "zip", ".gz": "tar.gz", ".tar": "tar", ".tgz": "tgz"}[filepath.Ext(t.Archive)]
}

func (t *task) writeArchive(out io.Writer) error {
	command := t.command("archive", "--format", t.archiveFormat(), "--prefix="+t.ArchivePrefix, t.Version)
	command.Stdout = out
	_, err := t.run("Failed to perform archive operation", command)
	return err
}
