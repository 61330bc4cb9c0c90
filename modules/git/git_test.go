package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// repository is a real one, at /repo. Tasks clone it to /clone.
type repository struct {
	*moduletest.Task
}

const clone = "{repo: $ROOT/repo, dest: $ROOT/clone"

func newRepository(t *testing.T) repository {
	h := hosttest.New(t)
	h.Programs, h.Env = host.Local(t.Context()).Programs, append(h.Env, "PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1")
	h.Write("/root/.gitconfig", "[user]\nname = t\nemail = t@t\n")
	r := repository{moduletest.New(h, Git)}
	r.git(".", "init", "--initial-branch=main", "repo")
	r.commit("repo", "a", "1")
	return r
}

func (r repository) git(dir string, arguments ...string) string {
	r.Host.T.Helper()
	command := exec.Command("git", arguments...)
	command.Dir, command.Env = filepath.Join(r.Host.Root, dir), r.Host.Env
	output, err := command.CombinedOutput()
	if err != nil {
		r.Host.T.Fatalf("git %s: %v: %s", arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (r repository) commit(dir, name, content string) string {
	r.Host.Write("/"+dir+"/"+name, content)
	r.git(dir, "add", name)
	r.git(dir, "commit", "--message", content)
	return r.git(dir, "rev-parse", "HEAD")
}

// reaches asserts that check mode foretells a change, that the task ends at the commit, and that it then settles.
func (r repository) reaches(options, commit string) {
	r.Host.T.Helper()
	foretold, result := r.Check(clone+options+"}"), r.Run(clone+options+"}")
	if !foretold.Changed() || !result.Changed() || result.Failed() || result.Get("after").Str != commit {
		r.Host.T.Fatalf("%s: wanted %s, got %s and then %s", options, commit, foretold.Raw, result.Raw)
	}
	r.Unchanged(clone + options + "}")
}

func TestLocalWorkIsDiscardedOnlyByForce(t *testing.T) {
	r := newRepository(t)
	r.Run(clone + "}")
	r.commit("clone", "mine", "work")
	r.Fails(clone+"}", "local commits will be lost")
	r.reaches(", force: true", r.git("repo", "rev-parse", "HEAD"))

	r.Host.Write("/clone/b", "untracked")
	next := r.commit("repo", "b", "2")
	if r.Fails(clone+"}", "untracked working tree files"); r.Host.Read("/clone/b") != "untracked" {
		t.Error("the untracked file was overwritten")
	}
	r.reaches(", force: true", next)
}

func TestForcedPushesAndShallowFetchesAreNoLocalCommits(t *testing.T) {
	for _, options := range []string{"", ", depth: 1, version: main"} {
		r := newRepository(t)
		r.reaches(options, r.commit("repo", "a", "2"))
		r.git("repo", "reset", "--hard", "HEAD~")
		r.reaches(options, r.commit("repo", "a", "3"))
		r.git("repo", "reset", "--hard", "HEAD~")
		next := r.commit("repo", "a", "4")
		r.git("clone", "fetch")
		r.reaches(options, next)
	}
}

func TestShallowCloneMovesAmongVersions(t *testing.T) {
	r := newRepository(t)
	first := r.git("repo", "rev-parse", "HEAD")
	r.git("repo", "tag", "--message=v1", "v1")
	r.git("repo", "switch", "--create", "dev")
	dev := r.commit("repo", "a", "dev")
	r.git("repo", "switch", "main")
	main := r.commit("repo", "a", "2")
	r.reaches(", depth: 1, version: v1", first)
	r.reaches(", depth: 1", main)
	r.reaches(", depth: 1, version: dev", dev)
	r.reaches(", version: "+first[:10], first)
}

func TestBareCloneSeesEveryBranch(t *testing.T) {
	r := newRepository(t)
	head := r.git("repo", "rev-parse", "HEAD")
	r.reaches(", bare: true", head)
	r.git("repo", "branch", "new")
	r.reaches(", bare: true", head)
}

func TestSignatures(t *testing.T) {
	r := newRepository(t)
	r.Run(clone + "}")
	r.commit("repo", "a", "unsigned")
	if r.Fails(clone+", verify_commit: true}", "Failed to verify GPG signature"); r.Host.Read("/clone/a") != "1" {
		t.Error("the unsigned commit was checked out")
	}
	gpg := r.Host.Write("/gpg", `#!/bin/sh
cat >/dev/null
case $* in
*--verify*) printf '[GNUPG:] NEWSIG\n[GNUPG:] GOODSIG 1 t\n[GNUPG:] VALIDSIG SUB 1 1 0 4 0 1 8 00 PRIMARY\n' ;;
*) printf '\n[GNUPG:] SIG_CREATED \n' >&2; printf '%s\n' '-----BEGIN PGP SIGNATURE-----' '-----END PGP SIGNATURE-----' ;;
esac`)
	if err := os.Chmod(gpg, 0o755); err != nil {
		t.Fatal(err)
	}
	r.git(".", "config", "--global", "gpg.program", gpg)
	r.git("repo", "config", "commit.gpgSign", "true")
	signed := r.commit("repo", "a", "signed")
	r.Fails(clone+", verify_commit: true, gpg_allowlist: [OTHER]}", `does not include the public key "SUB"`)
	r.reaches(", verify_commit: true, gpg_allowlist: [PRIMARY]", signed)
}

func TestSSHOptionsAndSecrets(t *testing.T) {
	h := hosttest.New(t)
	h.Script("git ls-remote", func(c host.Command) host.Output {
		return host.Output{Status: 128, Stderr: c.String() + " " + c.Env[len(c.Env)-1]}
	})
	task := moduletest.New(h, Git)
	result := task.Fails("{repo: 'https://me:hunter2@example.com/r', dest: $ROOT/c, key_file: /my key, accept_newhostkey: true, ssh_opts: -p 2}",
		"ssh -p 2 -o StrictHostKeyChecking=accept-new -o BatchMode=yes -i '/my key' -o IdentitiesOnly=yes")
	if strings.Contains(result.Raw, "hunter2") {
		t.Errorf("the password is in %s", result.Raw)
	}
	task.Fails("{repo: r, dest: $ROOT/c, version: --help}", "begins with a dash")
}
