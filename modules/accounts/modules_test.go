package accounts

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const marker = "/etc/.gopack-new-user-ann"

var someHash = "$6$salt$" + strings.Repeat("a", 86)

// newHost returns a host on which these programs succeed and do nothing.
func newHost(t *testing.T, programs ...string) *hosttest.Host {
	h := hosttest.New(t)
	h.Write("/etc/group", "root:x:0:\nstaff:x:50:\naudio:x:29:ann\nvideo:x:44:\n")
	for _, program := range programs {
		h.Answer(program, "")
	}
	return h
}

// addAnn gives ann the numbers of the user who runs the test, so that files can be given to her.
func addAnn(h *hosttest.Host, hash string) {
	h.Write("/etc/passwd", fmt.Sprintf("ann:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), h.Path("/home/ann")))
	h.Write("/etc/shadow", "ann:"+hash+":1:0:99999:7:::\n")
}

func TestCommandsOfEachToolset(t *testing.T) {
	shadow := []string{"useradd", "usermod", "userdel", "chage", "groupadd", "groupmod", "groupdel", "lgroupmod", "luserdel"}
	busybox := []string{"adduser", "deluser", "addgroup", "delgroup"}
	for _, c := range []struct {
		programs        []string
		arguments, want string
	}{
		{shadow, `user: ann, shell: /bin/sh, groups: audio, password_lock: false, password_expire_warn: 7, expires: -1`, ""},
		{shadow, `user: ann, uid: 4242, comment: A, shell: /bin/ash`, "usermod -u 4242 -c A -s /bin/ash ann"},
		{shadow, `user: ann, groups: [video, 50], append: true`, "usermod -a -G video,staff ann"},
		{shadow, `user: ann, groups: []`, "usermod -G  ann"},
		{shadow, `user: ann, password_lock: true, password_expire_max: 90, expires: 86400`, "usermod -L ann; chage -M 90 -E 1 ann"},
		{shadow, `user: ann, groups: video, local: true`, "lgroupmod -M ann video; lgroupmod -m ann audio"},
		{shadow, `user: ann, state: absent, force: true, remove: true`, "userdel -f -r ann"},
		{shadow, `user: ann, state: absent, remove: true, local: true`, "luserdel ann"},
		{busybox, `user: ann, groups: video`, "addgroup ann video; delgroup ann audio"},
		{busybox, `user: ann, state: absent, remove: true`, "deluser --remove-home ann"},
		{shadow, `name: staff, gid: 50`, ""},
		{shadow, `name: staff, gid: 29, non_unique: true`, "groupmod -g 29 -o staff"},
		{shadow, `name: new, system: true, gid_max: 99`, "groupadd -r -K GID_MAX=99 new"},
		{shadow, `name: staff, state: absent, force: true`, "groupdel -f staff"},
		{busybox, `name: new, gid: 7, system: true`, "addgroup -g 7 -S new"},
	} {
		h := newHost(t, c.programs...)
		addAnn(h, someHash)
		task, arguments := moduletest.New(h, Group), "{"+c.arguments+"}"
		if strings.HasPrefix(c.arguments, "user:") {
			task, arguments = moduletest.New(h, User), "{create_home: false, "+c.arguments+"}"
		}
		foretold, result := task.Check(arguments), task.Run(arguments)
		if got := strings.Join(h.Changes(), "; "); got != c.want || result.Failed() || result.Changed() != (got != "") || foretold.Changed() != result.Changed() {
			t.Errorf("%s: ran %q, and got %s after %s", arguments, got, result.Raw, foretold.Raw)
		}
	}
}

func TestARunKilledBeforeThePasswordIsFinishedByTheNext(t *testing.T) {
	h := newHost(t)
	h.Script("useradd", func(host.Command) host.Output {
		addAnn(h, "!")
		return host.Output{}
	})
	h.Script("chpasswd", func(host.Command) host.Output {
		hosttest.Kill()
		return host.Output{}
	})
	task := moduletest.New(h, User)
	arguments := `{name: ann, create_home: false, update_password: on_create, password: "` + someHash + `"}`
	if task.Run(arguments); h.Files()[marker] == "" {
		t.Fatal("the killed run left no marker")
	}
	h.Script("chpasswd -e", func(command host.Command) host.Output {
		input, _ := io.ReadAll(command.Stdin)
		addAnn(h, strings.TrimSpace(strings.TrimPrefix(string(input), "ann:")))
		return host.Output{}
	})
	if task.Changes(arguments); !strings.Contains(h.Read("/etc/shadow"), someHash) || h.Files()[marker] != "" {
		t.Errorf("got %v", h.Files())
	}
}

func TestAFailureSaysWhetherTheUserWasAdded(t *testing.T) {
	for _, added := range []bool{false, true} {
		h := newHost(t)
		h.Script("useradd", func(host.Command) host.Output {
			if added {
				addAnn(h, "!")
			}
			return host.Output{Status: 12, Stderr: "no room"}
		})
		result := moduletest.New(h, User).Fails(`{name: ann, password: "*"}`, "no room")
		if result.Changed() != added || result.Get("rc").Int() != 12 || (h.Files()[marker] != "") != added {
			t.Errorf("added is %v: got %s and %v", added, result.Raw, h.Files())
		}
	}
}

func TestANewUserGetsAHomeAndAKey(t *testing.T) {
	h := newHost(t)
	h.Write("/etc/login.defs", "HOME_MODE 0750\n")
	if err := os.Chmod(h.Write("/etc/skel/caf\xe9/profile", "text"), 0o640); err != nil {
		t.Fatal(err)
	}
	h.Script("useradd -s /bin/sh -m -N staff", func(host.Command) host.Output {
		addAnn(h, "!")
		h.Write("/etc/passwd", strings.Replace(h.Read("/etc/passwd"), "ann", "staff", 1))
		return host.Output{Stderr: "a remark"}
	})
	h.Answer("ssh-keygen -l", "fingerprint\n")
	h.Script("ssh-keygen -q -t rsa", func(command host.Command) host.Output {
		draft := strings.TrimPrefix(command.Argv[slices.Index(command.Argv, "-f")+1], h.Root)
		h.Write(draft, "private")
		h.Write(draft+".pub", "public\n")
		return host.Output{}
	})
	result := moduletest.New(h, User).Changes(`{name: staff, shell: /bin/sh, generate_ssh_key: true}`)
	if result.Get("ssh_public_key").Str != "public" || result.Get("stderr").Str != "a remark" || !result.Get("create_home").Bool() {
		t.Errorf("got %s", result.Raw)
	}
	for path, want := range map[string]string{
		"": "drwxr-x--- ", "/caf\xe9/profile": "-rw-r----- text", "/.ssh/id_rsa": "-rw------- private", "/.ssh/.id_rsa.gopack-draft": "",
	} {
		if got := h.Files()["/home/ann"+path]; got != want {
			t.Errorf("%q is %q, not %q", path, got, want)
		}
	}
}

func TestBusyBoxEditsTheFiles(t *testing.T) {
	h := newHost(t, "adduser")
	addAnn(h, "secret")
	h.Write("/home/ann/file", "kept")
	task := moduletest.New(h, User)
	task.Changes(`{name: ann, home: $ROOT/srv/ann, move_home: true, comment: Ann, password_lock: true, password_expire_warn: -1}`)
	if !strings.HasSuffix(h.Read("/etc/passwd"), ":Ann:"+h.Path("/srv/ann")+":/bin/sh\n") ||
		h.Read("/etc/shadow") != "ann:!secret:1:0:99999::::\n" || h.Read("/srv/ann/file") != "kept" {
		t.Errorf("got %v", h.Files())
	}
	task.Fails(`{name: bob, umask: "077"}`, "cannot honour the option umask")

	h.Write("/etc/passwd", "bob:x:1:50::/:/bin/sh\n")
	moduletest.New(h, Group).Changes(`{name: staff, gid: 51}`)
	if h.Read("/etc/passwd") != "bob:x:1:51::/:/bin/sh\n" || !strings.Contains(h.Read("/etc/group"), "\nstaff:x:51:\n") {
		t.Errorf("got %v", h.Files())
	}
}

func TestGetentReadsTheFilesWithoutTheProgram(t *testing.T) {
	task := moduletest.New(newHost(t), Getent)
	if result := task.Unchanged(`{database: group, key: "29"}`); result.Get("ansible_facts").Raw != `{"getent_group":{"audio":["x","29","ann"]}}` {
		t.Errorf("got %s", result.Raw)
	}
	task.Fails(`{database: group, key: none}`, "could not be found")
	task.Fails(`{database: group, key: -s}`, "dash")
	task.Fails(`{database: hosts}`, "not installed")
}

func TestAHomeMovesWithItsAccountOrNotAtAll(t *testing.T) {
	h := newHost(t, "useradd")
	addAnn(h, "!")
	h.Write("/home/ann/file", "precious")
	killed := false
	h.Script("usermod -d", func(command host.Command) host.Output {
		if h.Write("/etc/passwd", "ann:x:1:1::"+command.Argv[2]+":/bin/sh\n"); !killed {
			killed = true
			hosttest.Kill()
		}
		return host.Output{}
	})
	task := moduletest.New(h, User)
	task.Run("{name: ann, home: $ROOT/new/ann, move_home: true}")
	h.Write("/blocked", "")
	task.Fails("{name: ann, home: $ROOT/blocked/ann, move_home: true}", "The home is still "+h.Path("/home/ann"))
	task.Fails("{name: ann, home: $ROOT/etc, move_home: true}", "exists")
	task.Fails("{name: ann, home: $ROOT/home/ann/in, move_home: true}", "into itself")
	task.Changes("{name: ann, home: $ROOT/new/ann, move_home: true}")
	if h.Read("/new/ann/file") != "precious" || h.Files()["/home/ann"] != "" {
		t.Error(h.Files())
	}
}
