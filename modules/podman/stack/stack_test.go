package stack

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/engine/systemd"
	"gopack/internal/engine/systemd/systemdtest"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const dir = "/etc/containers/systemd/"

type fixture struct {
	*moduletest.Task
	manager *systemdtest.Manager
}

// setUp gives a host whose generator is that of Podman 4, which does not look for the files that a Quadlet names.
func setUp(t *testing.T) fixture {
	h := hosttest.New(t)
	manager := systemdtest.New(h)
	manager.InstallQuadlet("4.9.3")
	h.Script("podman-system-generator -dryrun", generate)
	for _, query := range []string{"ps", "network ls"} {
		h.Answer("podman "+query, "")
	}
	return fixture{moduletest.New(h, Module), manager}
}

func generate(command host.Command) (output host.Output) {
	stage, _, _ := strings.Cut(strings.TrimPrefix(command.Env[len(command.Env)-1], "QUADLET_UNIT_DIRS="), ":")
	paths, _ := filepath.Glob(stage + "/*")
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		text := string(content)
		if strings.Contains(text, "Colour=") {
			output.Status, output.Stderr = 1, fmt.Sprintf("converting %q: unsupported key 'Colour' in %s\n", filepath.Base(path), path)
			continue
		}
		output.Stdout += fmt.Sprintf("---%s---\n%s\n[Service]\nExecStart=%s\n[Unit]\n",
			systemd.ServiceOf(filepath.Base(path), text), text, systemd.Assignments(text, "Container", "Exec"))
		for _, network := range systemd.Assignments(text, "Container", "Network") {
			output.Stdout += "Requires=" + systemd.ServiceOf(network, "") + "\n"
		}
	}
	return output
}

// shop is a task whose app follows its db. The db reads db.env.
func shop(db, app, env string) string {
	return fmt.Sprintf(`{name: shop, quadlet_state: started, content: {
		db.container: "[Container]\nEnvironmentFile=db.env\nExec=%s", db.env: %q,
		app.container: "[Unit]\nAfter=db.service\n[Container]\n# Not db.env.\nLabel=old-db.env\nExec=%s"}}`, db, env, app)
}

func (f fixture) wantCalls(want ...string) {
	f.Host.T.Helper()
	got := slices.DeleteFunc(f.manager.Calls(), func(call string) bool { return strings.HasPrefix(call, "reset-failed") })
	if difference := cmp.Diff(want, got); difference != "" {
		f.Host.T.Errorf("systemd was asked for something else:\n%s", difference)
	}
}

func (f fixture) installed() map[string]string {
	files := f.Host.Files()
	for path := range files {
		if !strings.HasPrefix(path, dir) {
			delete(files, path)
		}
	}
	return files
}

// deploy installs the first release, and has the fake note when each unit starts.
func (f fixture) deploy(arguments string) moduletest.Result {
	f.Host.T.Helper()
	f.manager.OnJob = func(verb, name, text string) error {
		if verb != "stop" && strings.Contains(text, "/bin/false") {
			return errors.New("exit status 1")
		}
		f.manager.Set(name, "ActiveEnterTimestamp", uint64(f.Host.Now().UnixMicro()))
		return nil
	}
	return f.Changes(arguments)
}

func TestOnlyWhatAChangeReachesIsRestarted(t *testing.T) {
	f := setUp(t)
	f.deploy(shop("one", "one", "A=1"))
	f.wantCalls("daemon-reload", "start db.service", "start app.service")
	result := f.Changes(shop("one", "one", "A=private"))
	f.wantCalls("stop db.service", "start db.service")
	if strings.Contains(result.Raw, "private") {
		t.Errorf("the result shows an env file: %s", result.Raw)
	}
	f.Changes(shop("one", `one\n[Install]\nWantedBy=default.target`, "A=private"))
	f.wantCalls("daemon-reload")
}

func TestAFailurePutsEverythingBack(t *testing.T) {
	f := setUp(t)
	f.deploy(shop("one", "one", "A=1"))
	f.manager.Set("app.service", "After", []string{"db.service"})
	before := f.installed()
	f.manager.Calls()
	if f.Fails(shop("two", "/bin/false", "A=2"), "app.service", "back as it was").Changed() {
		t.Error("a change is reported")
	}
	f.wantCalls("stop app.service", "stop db.service", "daemon-reload", "start db.service", "start app.service",
		"stop db.service", "daemon-reload", "start db.service", "start app.service")
	if difference := cmp.Diff(before, f.installed()); difference != "" {
		t.Error(difference)
	}
	f.Unchanged(shop("one", "one", "A=1"))
}

func TestBadSetsAreRefusedFirst(t *testing.T) {
	f := setUp(t)
	f.Host.Write(dir+"theirs.container", "[Container]\nExec=theirs")
	f.Host.Write("/srv/nested/inner/file", "")
	for content, phrases := range map[string][]string{
		`a.container: "[Container]\nNetwork=gone.network"`: {"a.container needs gone.network"},
		`a.container: "[Container]\nColour=red"`:           {"refuses a.container", "Colour"},
		`theirs.container: "[Container]"`:                  {"refusing to overwrite"},
		`../a.container: "[Container]"`:                    {"cannot be the name"},
		`a.env: A=1`:                                       {"has no Quadlet file"},
		`a.container: {a: b}`:                              {"not text"},
		`a.container: "", a.kube: ""`:                      {"both make a.service"},
	} {
		f.Fails("{name: a, quadlet_state: started, content: {"+content+"}}", phrases...)
	}
	f.Fails("{src: $ROOT/srv/nested}", "subdirectory inner")
	f.Fails("{src: $ROOT/srv/none.container}", "does not exist")
	f.Fails("{state: absent}", "must be specified")
	if f.wantCalls(); len(f.installed()) != 1 {
		t.Errorf("the folder holds %v", f.installed())
	}
}

func TestThePeersNameStopsWhatItReplaces(t *testing.T) {
	f := setUp(t)
	f.Name = Module.Peers[0]
	f.Host.Write("/srv/a.container", "[Container]\nEnvironmentFile=a.env")
	f.Host.Write("/srv/a.env", "A=1")
	f.Changes("{src: $ROOT/srv/a.container, files: [$ROOT/srv/a.env]}")
	f.manager.SetState("a.service", "active")
	f.Host.Write("/srv/a.container", "[Container]")
	f.Fails("{src: $ROOT/srv/a.container, force: false}", "a.service is running")
	f.Changes("{src: $ROOT/srv/a.container}")
	if f.wantCalls("daemon-reload", "stop a.service", "daemon-reload"); len(f.installed()) != 1 {
		t.Errorf("the folder holds %v", f.installed())
	}
}

func TestAFileOfTwoSetsGoesWithTheLast(t *testing.T) {
	f := setUp(t)
	f.Changes(`{name: one, content: {one.container: "", both.network: "[Network]"}}`)
	f.Changes(`{name: two, content: {two.container: "", both.network: "[Network]"}}`)
	f.Fails(`{name: two, content: {two.container: "", both.network: "[Network]\nInternal=true"}}`, "belongs to one")
	f.Changes("{name: one, state: absent}")
	f.Host.Read(dir + "both.network")
	if f.Changes("{name: two.container, state: absent}"); len(f.installed()) != 0 {
		t.Errorf("the folder holds %v", f.installed())
	}
}

func TestABundleFromAURL(t *testing.T) {
	bundle := "# FileName=web\n[Unit]\n[Container]\nImage=web\n---\n# FileName=data\n[Volume]"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/shop.quadlets" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprint(w, bundle)
	}))
	defer server.Close()
	f := setUp(t)
	f.Fails("{src: '"+server.URL+"/none.container'}", "404")
	f.Changes("{src: '" + server.URL + "/shop.quadlets'}")
	if got := f.Host.Read(dir + ".shop.app"); got != "data.volume\nweb.container\n" {
		t.Errorf("the list is %q", got)
	}
	f.Host.Write("/srv/shop.quadlets", "\ufeff"+strings.ReplaceAll(bundle, "\n", "\r\n")+"\r\n---\r\n")
	f.Unchanged("{src: $ROOT/srv/shop.quadlets}")
}

func TestLoginsAndBuildArgumentsAreNotShown(t *testing.T) {
	f := setUp(t)
	results := []moduletest.Result{
		f.Changes(`{name: a, content: {a.build: "[Build]\nBuildArg=A=private \\\n B=private\nPodmanArgs=--creds me:private"}}`),
		f.Changes("{name: a, state: absent}"),
	}
	f.manager.InstallQuadlet("5.8.2")
	f.Host.Write("/srv/Containerfile", "FROM --platform=arm64 one.example/base AS first\n")
	build := moduletest.New(f.Host, Build)
	results = append(results, build.Changes("{name: two.example/b, file: $ROOT/srv/Containerfile, build_args: {A: private}, username: me, password: hidden, quadlet_filename: b}"))
	for _, result := range results {
		if strings.Contains(result.Raw, "private") {
			t.Error(result.Raw)
		}
	}
	if login := f.Host.Read(dir + "b.build.auth.json"); !strings.Contains(login, "one.example") || strings.Contains(f.Host.Read(dir+"b.build"), "hidden") {
		t.Errorf("the login file holds %s", login)
	}
}

func TestSecretsOfQuadletsAreNotShown(t *testing.T) {
	f := setUp(t)
	const text = "[Image]\nImage=a\nCreds=me:a-password\nDecryptionKey=/key:a-passphrase\n"
	f.Host.Answer("podman quadlet print", text)
	for _, result := range []moduletest.Result{
		f.Changes(fmt.Sprintf("{name: a, content: {a.image: %q}}", text)),
		moduletest.New(f.Host, Info).Unchanged("{name: a.image, debug: true}"),
	} {
		if !strings.Contains(result.Raw, "Image=a") || strings.Contains(result.Raw, "a-pass") {
			t.Errorf("the file is not shown, or shown with a secret: %s", result.Raw)
		}
	}
}
