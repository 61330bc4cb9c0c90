package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const (
	keysFile = "/home/u/.ssh/authorized_keys"
	wholeKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
)

func keysHost(t *testing.T, content string) (*hosttest.Host, *moduletest.Task) {
	h := hosttest.New(t)
	h.Write("/etc/passwd", fmt.Sprintf("u:x:%d:%d::%s/home/u:/bin/sh\n", os.Getuid(), os.Getgid(), h.Root))
	h.Write(keysFile, content)
	return h, moduletest.New(h, AuthorizedKey)
}

func TestAuthorizedKeysFiles(t *testing.T) {
	for _, c := range []struct{ before, arguments, after string }{
		{"# a\r\n\r\n\r\nssh-rsa\tB  b\r\nssh-rsa C", "key: ssh-rsa A a", "# a\r\n\r\n\r\nssh-rsa\tB  b\r\nssh-rsa C\r\nssh-rsa A a\r\n"},
		{"ssh-rsa A\nrestrict ssh-rsa A\n", "key: restrict ssh-rsa A", "restrict ssh-rsa A\n"},
		{"\ufeffssh-rsa A\n", "key: ssh-rsa A", "ssh-rsa A\n"},
		{"", `key: 'command="a  \"ssh-rsa B\"" ssh-rsa A it''s "me'`, `command="a  \"ssh-rsa B\"" ssh-rsa A it's "me` + "\n"},
		{"#no-pty ssh-rsa A\nfrom=\"x ssh-rsa A\nssh-rsa A 2\n", "key: ssh-rsa A, state: absent", "#no-pty ssh-rsa A\n"},
	} {
		h, task := keysHost(t, c.before)
		if task.Changes("{user: u, " + c.arguments + "}"); h.Read(keysFile) != c.after {
			t.Errorf("%q became %q, not %q", c.before, h.Read(keysFile), c.after)
		}
	}
}

func TestBadKeysLeaveTheFile(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/cut":
			w.Header().Set("Content-Length", "999")
			fmt.Fprintln(w, wholeKey)
		case "/page":
			fmt.Fprintln(w, "<html>")
		case "/large":
			fmt.Fprint(w, strings.Repeat("\n", maxKeyList+1))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	h, task := keysHost(t, "ssh-rsa MINE\n")
	for arguments, phrase := range map[string]string{
		"key: " + server.URL + "/cut":               "unexpected EOF",
		"key: " + server.URL + "/none":              "404",
		"key: " + server.URL + "/page":              "invalid key specified: <html>",
		"key: " + server.URL + "/large":             "limit of 16 MiB",
		"key: ssh-rsa":                              "invalid key",
		`key: ssh-rsa A, comment: "a\nssh-rsa B"`:   "comment holds a line break",
		"key: ssh-rsa A, key_options: 'no-pty, x'":  "sshd would refuse",
		`key: ssh-rsa A, key_options: 'command="x'`: "sshd would refuse",
	} {
		if task.Fails("{user: u, exclusive: true, "+arguments+"}", phrase); h.Read(keysFile) != "ssh-rsa MINE\n" {
			t.Fatalf("%s changed the file", arguments)
		}
	}
}

func TestKeyThatIsCutShortGetsAWarning(t *testing.T) {
	_, task := keysHost(t, "")
	for key, warnings := range map[string]int{wholeKey: 0, wholeKey[:len(wholeKey)-4]: 1, strings.Replace(wholeKey, "ed25519", "rsa", 1): 1} {
		if got := task.Run("{user: u, key: " + key + "}").Strings("warnings"); len(got) != warnings {
			t.Errorf("%s: %q", key, got)
		}
	}
}

func TestUsersLinkToAnotherOwnersFileIsRefused(t *testing.T) {
	h, task := keysHost(t, "")
	link := h.Path(keysFile)
	target := "/etc/passwd"
	if os.Getuid() == 0 {
		target = h.Write("/private", "")
	}
	if err := errors.Join(os.Remove(link), os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}
	// Only root can give the link away. For anybody else it already belongs to another user than its target.
	_ = os.Lchown(link, 1000, 1000)
	task.Fails("{user: u, key: ssh-rsa A}", "belongs to somebody else")
}

func TestSudoers(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/d/r", "old\n")
	task := moduletest.New(h, Sudoers)
	for arguments, phrase := range map[string]string{
		`name: r, user: u, commands: ["/a\nu ALL=ALL"]`:         "commands[0] holds a line break",
		"name: ../r, user: u, commands: ALL":                    "in sudoers_path",
		"name: r, commands: ALL":                                "one of user and group",
		"name: r, user: u, commands: ALL, validation: required": `Failed to find required executable "visudo"`,
	} {
		if task.Fails("{sudoers_path: $ROOT/d, "+arguments+"}", phrase); h.Read("/d/r") != "old\n" {
			t.Fatalf("%s changed the file", arguments)
		}
	}
	if warnings := task.Changes("{sudoers_path: $ROOT/d, name: j.doe, user: j.doe, commands: ALL}").Strings("warnings"); len(warnings) != 1 {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestKnownHostsFiles(t *testing.T) {
	for _, c := range []struct{ before, arguments, after string }{
		{"a ssh-rsa OLD\r\na ssh-ed25519 E\r\n", `key: "# a:22 SSH-2.0\na ssh-ed25519 E\na ssh-rsa NEW"`, "a ssh-ed25519 E\r\na ssh-rsa NEW\r\n"},
		{"* ssh-rsa ALL\nb ssh-rsa B", "key: a ssh-rsa A", "* ssh-rsa ALL\nb ssh-rsa B\na ssh-rsa A\n"},
		{"a ssh-rsa A\n", "key: '@revoked a ssh-rsa R'", "a ssh-rsa A\n@revoked a ssh-rsa R\n"},
		{"A,b ssh-rsa A\n!a,a ssh-rsa N\n@revoked a ssh-rsa R\n#a ssh-rsa C\n", "state: absent", "!a,a ssh-rsa N\n@revoked a ssh-rsa R\n#a ssh-rsa C\n"},
	} {
		h := hosttest.New(t)
		h.Write("/f", c.before)
		if moduletest.New(h, KnownHosts).Changes("{path: $ROOT/f, name: a, " + c.arguments + "}"); h.Read("/f") != c.after {
			t.Errorf("%q became %q, not %q", c.before, h.Read("/f"), c.after)
		}
	}
}

func TestEntityCannotAddAnACLEntry(t *testing.T) {
	moduletest.New(hosttest.New(t), ACL).Fails("{path: $ROOT, etype: user, entity: 'a:r,other:', permissions: rwx, state: present}", "another entry")
}
