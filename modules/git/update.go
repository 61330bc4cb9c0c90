package git

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
)

// update brings a clone to the target.
type update struct {
	*task
	target
	// before is the commit that was checked out. It is empty for a new clone.
	before string
	// edited reports changes to tracked files. moved reports that the remote has another address, or none.
	edited, moved, hasRemote bool
}

// cloneOrCleanUp leaves no clone after a failure, since a task with `update: false` would take it for finished.
func (t *task) cloneOrCleanUp(wanted target) error {
	existed := fileattr.Taken(t.Dest)
	if err := t.clone(wanted); err != nil {
		return err
	}
	u := &update{task: t, target: wanted}
	err := u.finishClone()
	if err == nil {
		t.report("", t.commitOf("HEAD"))
		return nil
	}
	// git clones only into an empty folder, so all that is in it is ours.
	made, _ := os.ReadDir(t.Dest)
	for _, entry := range made {
		_ = os.RemoveAll(filepath.Join(t.Dest, entry.Name()))
	}
	if !existed {
		_ = os.Remove(t.Dest)
	}
	_ = os.RemoveAll(t.SeparateGitDir)
	return err
}

func (t *task) clone(wanted target) error {
	arguments := []string{"clone", "--origin", t.Remote}
	if t.Bare {
		arguments = []string{"clone", "--bare"}
	}
	named := t.Version != "HEAD" && cmp.Or(wanted.branch, wanted.tag) != ""
	if t.Depth > 0 && (t.Version == "HEAD" || named || t.Refspec != "") {
		arguments = append(arguments, "--depth", strconv.Itoa(t.Depth))
	} else if t.Depth > 0 {
		t.call.Warn("Ignoring depth argument: a version that is a commit needs a refspec for a shallow clone.")
	}
	if t.SingleBranch {
		arguments = append(arguments, "--single-branch")
	}
	if named && (t.Depth > 0 || t.SingleBranch) {
		arguments = append(arguments, "--branch", t.Version)
	}
	if t.Reference != "" {
		arguments = append(arguments, "--reference", t.Reference)
	}
	if t.SeparateGitDir != "" {
		arguments = append(arguments, "--separate-git-dir", t.SeparateGitDir)
	}
	command := t.outside(append(arguments, "--", t.Repo, t.Dest)...)
	command.Changes = true
	_, err := t.run("cannot clone into "+t.Dest, command)
	return err
}

func (u *update) finishClone() (err error) {
	if u.Bare && u.Remote != "origin" {
		err = u.change("cannot name the remote", "remote", "add", u.Remote, u.Repo)
	}
	if err == nil && u.Refspec != "" {
		err = u.fetch(u.Depth, u.Refspec)
	}
	if err != nil || (u.Version == "HEAD" && u.commit == "") {
		// An empty repository has nothing to check out.
		return err
	}
	if err := u.switchVersion(""); err != nil {
		return err
	}
	_, err = u.updateSubmodules()
	return err
}

func (u *update) apply() error {
	if u.moved {
		verb := map[bool]string{true: "set-url", false: "add"}[u.hasRemote]
		if err := u.change("Failed to set a new url for "+u.Remote, "remote", verb, u.Remote, u.Repo); err != nil {
			return err
		}
	}
	changed, err := u.advance()
	after := u.commitOf("HEAD")
	u.report(u.before, after)
	switch changed = changed || u.moved || after != u.before; {
	case changed:
		return converge.LeftChanged(err)
	case err == nil && !u.edited:
		return converge.ErrUnchanged
	}
	return err
}

// advance reports whether it changed anything other than the commit that is checked out.
func (u *update) advance() (changed bool, err error) {
	if u.Bare {
		before := u.ask("show-ref")
		if err = u.fetch(u.Depth, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", u.Refspec); err == nil {
			err = u.switchVersion("")
		}
		return u.ask("show-ref") != before, err
	}
	var fetchedBefore string
	if u.branch != "" {
		fetchedBefore = u.commitOf(u.trackingRef())
	}
	if wanted := u.refspec(); u.Depth > 0 && wanted+u.Refspec != "" {
		err = u.fetch(u.Depth, wanted, u.Refspec)
	} else {
		err = u.fetch(0, "--tags", u.Refspec)
	}
	if err == nil {
		err = u.switchVersion(fetchedBefore)
	}
	if err != nil {
		return false, err
	}
	return u.updateSubmodules()
}

func (u *update) trackingRef() string { return "refs/remotes/" + u.Remote + "/" + u.branch }

// refspec returns what fetches the target alone, or "".
func (u *update) refspec() string {
	switch {
	case u.branch != "":
		return "+refs/heads/" + u.branch + ":" + u.trackingRef()
	case u.tag != "":
		return "+refs/tags/" + u.tag + ":refs/tags/" + u.tag
	}
	return ""
}

func (u *update) fetch(depth int, words ...string) error {
	arguments := []string{"fetch", u.Remote}
	if depth > 0 {
		arguments = append(arguments, "--depth", strconv.Itoa(depth))
	}
	if u.Force {
		arguments = append(arguments, "--force")
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	return u.change("Failed to download remote objects and refs", append(arguments, words...)...)
}

// lacksRefs reports whether the repository has a branch or a tag that a bare clone does not have at the same commit.
func (u *update) lacksRefs() bool {
	local := parseRefs(u.ask("show-ref", "--dereference"))
	for name, object := range u.refs {
		if strings.HasPrefix(name, "refs/") && local[name] != object {
			return true
		}
	}
	return false
}

// switchVersion checks the signature first, so that unsigned files never reach an existing working tree.
func (u *update) switchVersion(fetchedBefore string) error {
	if u.Bare {
		return u.verify(u.Version)
	}
	name, arguments := u.Version, []string{"checkout", "--quiet"}
	if u.Force || u.before == "" {
		arguments = append(arguments, "--force")
	}
	if u.tag != "" {
		name = "refs/tags/" + u.tag
	} else if u.branch != "" {
		name, arguments = u.trackingRef(), append(arguments, "-B", u.branch)
		// A clone of a single branch does not fetch the others by itself.
		if u.commitOf(name) != u.commit {
			if err := u.fetch(u.Depth, u.refspec()); err != nil {
				return err
			}
		}
		if !u.Force && u.before != "" && u.hasLocalCommits(fetchedBefore) {
			return fmt.Errorf("Unable to advance to %s/%s because local commits will be lost. Set force to discard them", u.Remote, u.branch) //nolint:staticcheck // The builtin's wording.
		}
	}
	if err := u.verify(name); err != nil {
		return err
	}
	return u.change("Failed to checkout "+u.Version, append(arguments, name, "--")...)
}

// hasLocalCommits does not count commits that came from the repository, even if a forced push or a shallow fetch has cut them off.
func (u *update) hasLocalCommits(fetchedBefore string) bool {
	local := "refs/heads/" + u.branch
	if u.ask("rev-list", "--max-count=1", local, "--not", "--remotes", cmp.Or(fetchedBefore, u.trackingRef()), "--") == "" {
		return false
	}
	// An earlier run may have fetched and then failed. The branch's log still shows who moved it last.
	lastMove := u.ask("log", "--walk-reflogs", "--max-count=1", "--format=%gs", local, "--")
	ours := []string{"clone: ", "branch: Created from refs/remotes/", "branch: Reset to refs/remotes/"}
	return !slices.ContainsFunc(ours, func(prefix string) bool { return strings.HasPrefix(lastMove, prefix) })
}

func (u *update) verify(name string) error {
	if !u.VerifyCommit {
		return nil
	}
	verb := "verify-commit"
	if u.ask("cat-file", "-t", name) == "tag" {
		verb = "verify-tag"
	}
	output, err := u.run(fmt.Sprintf("Failed to verify GPG signature of commit/tag %q", u.Version), u.command(verb, "--raw", name))
	if err != nil || len(u.GPGAllowlist) == 0 {
		return err
	}
	// The line names the key that signed, and at its end that key's primary key.
	var signer string
	for line := range strings.Lines(output.Stderr) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "[GNUPG:]" && words[1] == "VALIDSIG" {
			if signer = words[2]; slices.Contains(u.GPGAllowlist, signer) || slices.Contains(u.GPGAllowlist, words[len(words)-1]) {
				return nil
			}
		}
	}
	return fmt.Errorf("The gpg_allowlist does not include the public key %q for this commit", signer) //nolint:staticcheck // The builtin's wording.
}

// submodules returns a line for each submodule that the task covers.
func (t *task) submodules() string {
	if !t.Recursive || t.Bare || !fileattr.Exists(filepath.Join(t.Dest, ".gitmodules")) {
		return ""
	}
	// If git cannot list them, the update runs and fails with the cause.
	output, err := t.call.Host.Run(t.command("submodule", "status", "--recursive"))
	if err != nil {
		return "-"
	}
	return output.Stdout
}

// submodulesDiffer reads the mark at the start of each line: `-` for one that is missing, and `+` for one at another commit.
func (t *task) submodulesDiffer(status string) bool {
	return strings.Contains("\n"+status, "\n-") || (!t.TrackSubmodules && strings.Contains("\n"+status, "\n+"))
}

func (u *update) updateSubmodules() (changed bool, err error) {
	before := u.submodules()
	if before == "" || (!u.submodulesDiffer(before) && !u.TrackSubmodules && !u.edited) {
		return false, nil
	}
	arguments := []string{"submodule", "update", "--init", "--recursive"}
	if u.TrackSubmodules {
		arguments = append(arguments, "--remote")
	}
	if u.Force {
		arguments = append(arguments, "--force")
	}
	const failure = "Failed to init/update submodules"
	if err = u.change(failure, "submodule", "sync", "--recursive"); err == nil {
		err = u.change(failure, arguments...)
	}
	if changed = u.submodules() != before; changed {
		u.call.Result["submodules_changed"] = true
	}
	return changed, err
}
