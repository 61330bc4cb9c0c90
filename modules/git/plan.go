package git

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
)

// target is what `version` stands for. With neither a branch nor a tag, it is a commit or comes from the refspec.
type target struct {
	branch, tag string
	// commit is empty if only a fetch can tell.
	commit string
	// refs holds what the repository listed.
	refs map[string]string
}

func (t *task) plan() (*converge.Change, error) {
	gitDir, err := t.gitDir()
	if err != nil {
		return nil, err
	}
	if gitDir == "" {
		return t.planClone()
	}
	change := &converge.Change{}
	if t.SeparateGitDir != "" && t.SeparateGitDir != fileattr.RealPath(gitDir) {
		if fileattr.Taken(t.SeparateGitDir) {
			return nil, fmt.Errorf("Separate-git-dir path %s already exists.", t.SeparateGitDir) //nolint:staticcheck // The builtin's wording.
		}
		change.Add("", func() error { return t.moveGitDir(gitDir) })
	}
	// This fails with the cause if git does not trust the folder's owner.
	if _, err := t.run("cannot read the clone in "+t.Dest, t.command("rev-parse", "--git-dir")); err != nil {
		return nil, err
	}
	before := t.commitOf("HEAD")
	if t.call.Result["before"], t.call.Result["after"] = before, before; !t.Update {
		return change, nil
	}
	return change, t.planUpdate(change, before)
}

// findTarget asks the repository once. checkedOut is the clone's branch, if there is a clone and it is on a branch.
func (t *task) findTarget(cloned bool, checkedOut string) (wanted target, err error) {
	name := t.Version
	if name == "HEAD" {
		name = cmp.Or(checkedOut, name)
	}
	arguments := []string{"ls-remote", "--symref", t.Repo, "HEAD", "refs/heads/" + name, "refs/tags/" + name, "refs/tags/" + name + "^{}"}
	if t.Bare {
		arguments = append(arguments, "refs/heads/*", "refs/tags/*")
	}
	command := t.outside(arguments...)
	// The clone's own settings may hold the credentials.
	if cloned && strings.Contains(t.Repo, ":") {
		command = t.command(arguments...)
	}
	// The plan is made again under the lock, which is no reason to ask the server again.
	if t.asked != command.String() {
		output, err := t.run("Failed to download remote objects and refs", command)
		if err != nil {
			return wanted, err
		}
		t.asked, t.listed = command.String(), parseRefs(output.Stdout)
	}
	switch wanted.refs = t.listed; {
	case name == "HEAD":
		wanted.branch, wanted.commit = wanted.refs[defaultBranch], wanted.refs["HEAD"]
	case wanted.refs["refs/heads/"+name] != "":
		wanted.branch, wanted.commit = name, wanted.refs["refs/heads/"+name]
	case t.Version == "HEAD":
		err = fmt.Errorf("Failed to checkout branch %s: the repository does not have it; set version", name) //nolint:staticcheck // The builtin's wording.
	case wanted.refs["refs/tags/"+name] != "":
		wanted.tag, wanted.commit = name, cmp.Or(wanted.refs["refs/tags/"+name+"^{}"], wanted.refs["refs/tags/"+name])
	default:
		if cloned {
			wanted.commit = t.commitOf(name)
		}
		// Only a commit, an expression such as origin/main or v1~2, or what the refspec fetches can still turn up.
		if wanted.commit == "" && t.Refspec == "" && !regexp.MustCompile(`^[[:xdigit:]]{4,}$|[/~^]|-g[[:xdigit:]]+$`).MatchString(name) {
			err = fmt.Errorf("Failed to checkout %s: the repository has no such branch or tag", name) //nolint:staticcheck // The builtin's wording.
		}
	}
	return wanted, err
}

func (t *task) planClone() (*converge.Change, error) {
	wanted, err := t.findTarget(false, "")
	if err != nil {
		return nil, err
	}
	if t.call.Result["before"] = nil; !t.Clone {
		t.call.Result["after"] = cmp.Or(wanted.commit, t.Version)
		return nil, nil
	}
	t.report("", cmp.Or(wanted.commit, t.Version))
	return converge.Do(func() error { return t.cloneOrCleanUp(wanted) }), nil
}

func (t *task) planUpdate(change *converge.Change, before string) error {
	u := &update{task: t, before: before}
	if !t.Bare {
		arguments := []string{"status", "--porcelain", "--untracked-files=no"}
		if t.TrackSubmodules {
			arguments = append(arguments, "--ignore-submodules=all")
		}
		status, err := t.run("cannot read the clone in "+t.Dest, t.command(arguments...))
		if u.edited = status.Stdout != ""; err != nil {
			return err
		} else if u.edited && !t.Force {
			return fmt.Errorf("Local modifications exist in the destination: %s (force=no).", t.Dest) //nolint:staticcheck // The builtin's wording.
		} else if u.edited {
			t.call.Result["msg"] = "Local modifications exist in the destination: " + t.Dest
		}
	}
	address := t.ask("config", "--get", "remote."+t.Remote+".url")
	u.hasRemote, u.moved = address != "", !t.isRepo(address)
	t.call.Result["remote_url_changed"] = u.moved

	var err error
	if u.target, err = t.findTarget(true, strings.TrimPrefix(t.ask("symbolic-ref", "--quiet", "HEAD"), "refs/heads/")); err != nil {
		return err
	}
	step := converge.Step{Do: u.apply, Effect: converge.MayChange}
	if u.edited || u.moved || (t.Bare && u.lacksRefs()) || (!t.Bare && (u.commit != before || t.submodulesDiffer(t.submodules()))) {
		step.Effect = converge.Changes
		t.report(before, cmp.Or(u.commit, t.Version))
	}
	change.Steps = append(change.Steps, step)
	return nil
}

// isRepo reports whether an address is the task's repo, perhaps in another spelling.
func (t *task) isRepo(address string) bool {
	normal := func(address string) string {
		if address = strings.TrimRight(strings.TrimPrefix(address, "file://"), "/"); strings.Contains(address, ":") {
			return address
		} else if !filepath.IsAbs(address) {
			address = filepath.Join(filepath.Dir(t.Dest), address)
		}
		return fileattr.RealPath(address)
	}
	return address != "" && normal(address) == normal(t.Repo)
}

// report sets `after` and the diff.
func (t *task) report(before, after string) {
	delete(t.call.Result, "diff")
	if t.call.Result["after"] = after; !t.call.Diff || before == after {
		return
	}
	text := ">> Newly checked out " + after
	if before != "" {
		// In check mode the new commit has not been fetched.
		text = cmp.Or(t.ask("diff", before, after, "--"), ">> From "+before+" to "+after) + "\n"
	}
	t.call.Result["diff"] = map[string]string{"prepared": text}
}

func (t *task) moveGitDir(old string) error {
	if err := os.Rename(old, t.SeparateGitDir); err != nil {
		return fmt.Errorf("cannot move the clone's data: %w", err)
	}
	if err := safefile.Write(filepath.Join(t.Dest, ".git"), []byte("gitdir: "+t.SeparateGitDir+"\n"), 0o666); err != nil {
		_ = os.Rename(t.SeparateGitDir, old)
		return err
	}
	t.call.Result["git_dir_before"], t.call.Result["git_dir_now"] = old, t.SeparateGitDir
	return nil
}
