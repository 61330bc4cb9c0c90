package debian

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const fingerprint, subkey = "4CB3A81DCD4ABCCCA5C26A8F39D67A5C15B0AE68", "0E51B9D8E0FE663B"

// aptHost has apt's configuration and lists, and no gpg.
func aptHost(t *testing.T) *hosttest.Host {
	h := hosttest.New(t)
	h.Answer("apt-config shell", "lists='/lists/'\narchives='/archives/'\nmarks='/marks'\nlist='/etc/apt/sources.list'\nparts='/etc/apt/sources.list.d/'\n")
	h.Answer("apt-get -q update", "")
	h.Write("/lists/Packages", "")
	h.Write("/var/lib/gopack/.keep", "")
	return h
}

// keyServer is a web server, a keyserver and Launchpad. Below /cut it breaks off each answer.
func keyServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key, _ := os.ReadFile("../testdata/renewed.asc")
		switch {
		case r.URL.Path == "/1.0/~team/+archive/tools":
			fmt.Fprintf(w, `{"signing_key_fingerprint": %q}`, fingerprint)
		case r.URL.Path == "/pks/lookup" || r.URL.Path == "/key":
			_, _ = w.Write(key)
		case strings.HasPrefix(r.URL.Path, "/cut"):
			w.Header().Set("Content-Length", "99999")
			_, _ = w.Write(key)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSourcesKeepWhatIsNotOurs(t *testing.T) {
	const add, remove = "{repo: deb http://new x y, filename: a}", "{repo: deb http://old x y, state: absent}"
	for _, c := range []struct{ task, before, after string }{
		{add, "#note\r\n\r\ndeb http://old  x y\r\n", "#note\r\n\r\ndeb http://old  x y\r\ndeb http://new x y\r\n"},
		{add, "# caf\xe9\ndeb http://old x y", "# caf\xe9\ndeb http://old x y\ndeb http://new x y\n"},
		{add, " #\tdeb http://new\tx y  # why\n#deb http://new x y\n", "deb http://new\tx y  # why\n#deb http://new x y\n"},
		{remove, "\ufeffdeb http://old x y\ndeb\thttp://old x y # again\n# deb http://old x y\n", "\ufeff# deb http://old x y\n"},
	} {
		h := aptHost(t)
		h.Write("/etc/apt/sources.list.d/a.list", c.before)
		moduletest.New(h, Repository).Changes(c.task)
		if got := h.Read("/etc/apt/sources.list.d/a.list"); got != c.after {
			t.Errorf("%q became %q", c.before, got)
		}
	}
}

func TestASourceThatAptRefusesIsTakenBackWithItsKey(t *testing.T) {
	h := aptHost(t)
	defer func(a, b string) { launchpad, ubuntuKeyserver = a, b }(launchpad, ubuntuKeyserver)
	launchpad = keyServer(t)
	ubuntuKeyserver = launchpad
	h.Write("/etc/os-release", "VERSION_CODENAME=wilma\nUBUNTU_CODENAME=noble\n")
	task := moduletest.New(h, Repository)
	task.Fails("{repo: 'ppa:team/unknown'}", "failed to fetch PPA information", "404")

	h.Fail("apt-get -q update", 100, "E: no Release file")
	if result := task.Fails("{repo: 'ppa:team/tools'}", "after 5 retries", "no Release file"); result.Changed() {
		t.Error("the failure reports a change")
	}
	for path, content := range h.Files() {
		if strings.HasPrefix(path, "/etc/apt/") && content[0] != 'd' {
			t.Errorf("%s is left", path)
		}
	}

	h.Answer("apt-get -q update", "")
	task.Changes("{repo: 'ppa:team/tools'}")
	if got := h.Read("/etc/apt/sources.list.d/ppa_team_tools_noble.list"); got != "deb https://ppa.launchpadcontent.net/team/tools/ubuntu noble main\n" {
		t.Errorf("got %q", got)
	}
	moduletest.New(h, Key).Unchanged("{id: " + fingerprint + "}")
}

func TestTextCannotAddALine(t *testing.T) {
	h := aptHost(t)
	moduletest.New(h, Repository).Fails(`{repo: "deb http://a x y\ndeb http://b x y"}`, "one line")
	sources := moduletest.New(h, Deb822)
	sources.Fails("{name: ../../evil}", "name of a file")
	got := sources.Changes(`{name: a, uris: ["http://a\n\nTrusted: yes"], suites: x/}`).Get("repo").Str
	if want := "X-Repolib-Name: a\nSuites: x/\nTypes: deb\nURIs:\n    http://a\n    .\n    Trusted: yes\n"; got != want {
		t.Error(cmp.Diff(want, got))
	}
}

func TestAFileKeepsTheNameThatAnOlderCoreGaveIt(t *testing.T) {
	task := moduletest.New(aptHost(t), Deb822)
	const arguments = "{name: My_Repo 1.0, uris: 'http://a', suites: x/}"
	if got := task.Check(arguments).Get("dest").Str; !strings.HasSuffix(got, "/My_Repo-1.0.sources") {
		t.Errorf("got %s", got)
	}
	task.Core = "2.20.0"
	task.Changes(arguments)
	task.Core = "2.22.0"
	if got := task.Unchanged(arguments).Get("dest").Str; !strings.HasSuffix(got, "/my-repo-10.sources") {
		t.Errorf("got %s", got)
	}
}

func TestKeys(t *testing.T) {
	h, server := aptHost(t), keyServer(t)
	expired, _ := os.ReadFile("../testdata/expired.asc")
	ring := h.Write("/etc/apt/keyrings/a.asc", string(expired))
	task := moduletest.New(h, Key)
	with := func(more string) string { return "{keyring: " + ring + ", " + more + "}" }

	task.Fails(with("url: "+server+"/cut"), "unexpected EOF")
	task.Fails(with("id: '0123456789ABCDEF', keyserver: "+server), "another key")
	if h.Read("/etc/apt/keyrings/a.asc") != string(expired) {
		t.Error("a failure changed the keyring")
	}
	renewed := task.Changes(with("id: " + fingerprint + ", keyserver: " + strings.Replace(server, "http", "hkp", 1)))
	if got := renewed.Strings("after"); !cmp.Equal(got, []string{fingerprint[24:], subkey}) {
		t.Errorf("the keyring holds %v", got)
	}
	task.Fails(with("state: absent, id: "+subkey), "is a subkey")
	task.Changes(with("state: absent, id: " + fingerprint[32:]))
}
