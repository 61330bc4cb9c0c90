package container

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gopack/internal/engine/podman"
	"gopack/internal/host/hosttest"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/podmantest"
)

func subjectOn(h *hosttest.Host) podmantest.Subject {
	return func(t *testing.T, given *value.Dict) ([]string, func([]string) []string) {
		args, err := (&option.Parser{Host: h.Host}).Parse(optionTable, rules, given.Set("name", "c").Set("image", "localhost/bb"))
		if err != nil {
			t.Fatal(err)
		}
		o, err := option.Read[options](args)
		if err != nil {
			t.Fatal(err)
		}
		task, err := newTask(&module.Call{Host: h.Host}, args, o, podman.New(h.Host, ""))
		if err != nil {
			t.Fatal(err)
		}
		return append([]string{"podman"}, task.createArgs("run")...), func(stored []string) []string {
			container := &podman.Container{Image: "id", Config: podman.ContainerConfig{CreateCommand: stored}}
			return task.differences(observation{container: container, image: podman.Image{ID: "id"}}).Options()
		}
	}
}

func TestEachFlagOptionSettlesAndIsSeenWhenChangedOrRemoved(t *testing.T) {
	podmantest.CheckEachFlag(t, flagTable, "../testdata/container_options.yml", subjectOn(hosttest.New(t)))
}

func TestArgumentsThatTheGrammarLacks(t *testing.T) {
	subject := subjectOn(hosttest.New(t))
	task := func(hostname string, extra ...any) *value.Dict {
		return value.NewDict().Set("hostname", hostname).Set("cmd_args", extra)
	}
	stored, fromSame := subject(t, task("a", "--novel", "1"))
	_, fromOtherOption := subject(t, task("b", "--novel", "1"))
	_, fromOtherValue := subject(t, task("", "--novel", "2"))
	got := [][]string{fromSame(stored), fromOtherOption(stored), fromOtherValue(stored)}
	if want := [][]string{{}, {"hostname"}, {"cmd_args"}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("differs in %v, want %v", got, want)
	}
}

func TestAnOptionNamesTheVersionThatItNeeds(t *testing.T) {
	for _, row := range []struct{ options, name, older, needs string }{
		{"retry: 2, group_entry: x", "retry", "4.9.3", "5.0"},
		{"decryption_key: /key", "decryption_key", "4.3.1", "4.4"},
		{"sdnotify: healthy", "sdnotify", "4.6.2", "4.7"},
		{"network: [pasta]", "network", "4.3.1", "4.4"},
		{"cmd_args: [--no-hostname]", "--no-hostname", "5.3.0-dev", "5.4"},
	} {
		task, _ := setUp(t)
		arguments := "{name: c, image: i, " + row.options + "}"
		task.Host.Answer("podman --version", "podman version "+row.older)
		result := task.Check(arguments)
		if message := result.Get("msg").Str; !strings.HasPrefix(message, "`"+row.name+"`") || result.Changed() ||
			!strings.HasSuffix(message, "needs Podman "+row.needs+" or later, but this host has "+row.older) {
			t.Errorf("%s on %s: %s", row.options, row.older, result.Raw)
		}
		task.Host.Answer("podman --version", "podman version "+row.needs+".0")
		if result = task.Check(arguments); !result.Changed() {
			t.Errorf("%s on %s: %s", row.options, row.needs, result.Raw)
		}
	}
}

func TestWhatOnlyLooksNewIsAccepted(t *testing.T) {
	task, _ := setUp(t)
	task.Host.Answer("podman --version", "podman version 4.3.1")
	task.Host.Answer("podman network inspect", `[{"name": "pasta"}]`)
	for _, options := range []string{"command: [app, --retry, '3']", "sdnotify: conmon", "restart_policy: always", "network: [pasta]"} {
		if result := task.Check(with(options)); !result.Changed() {
			t.Errorf("%s: %s", options, result.Raw)
		}
	}
}

func TestAContainerWithNoStoredCommandIsComparedWithInspect(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c -e A=1 -p 8192:80 localhost/bb sleep")
	config := &p.Container("c").Config
	config.CreateCommand, config.StopSignal = nil, 15
	warns(t, task.Unchanged(with("env: {A: 1}, publish: ['8192:80'], stop_signal: 15, timezone: local")), "Not compared: timezone")
	equal(t, task.Check(with("env: {A: 2}, command: other, tty: true")).Get("reason").Str, "command, env, publish, tty changed")
}

func TestAMovedTagIsAChangeOnlyWithImageStrict(t *testing.T) {
	task, p := setUp(t)
	task.Changes(with(""))
	p.Images["localhost/bb:latest"] = "image-2"
	warns(t, task.Unchanged(with("image_strict: false")), "has moved")
	equal(t, task.Changes(with("")).Get("reason").Str, "image changed")
}

func TestAnEditedEnvFileShowsOnlyNames(t *testing.T) {
	task, p := setUp(t)
	arguments := with("env_file: [$ROOT/env]")
	task.Host.Write("/env", "# note\r\n A=hunter2")
	task.Run(arguments)
	p.Container("c").Config.Env = []string{"A=hunter2", "HOME=/root"}
	task.Unchanged(arguments)
	task.Host.Write("/env", "A=hunter3\n")
	equal(t, task.Check(arguments).Get("diff.after").Raw, `{"env_file":["A (as it is now)"]}`)
}

func TestASecretIsAChangeOnlyIfItsDataDiffers(t *testing.T) {
	task, p := setUp(t)
	arguments := with("secrets: ['s,type=env,target=S']")
	task.Run(arguments)
	c := p.Container("c")
	c.Config.Env, c.OCIConfigPath = []string{"S=hunter2"}, task.Host.Write("/config.json", `{"process": {"env": ["S=hunter2"]}}`)
	for data, changed := range map[string]bool{"hunter2": false, "hunter3": true} {
		updated, _ := json.Marshal(task.Host.Now().Add(time.Hour))
		task.Host.Answer("podman secret inspect", fmt.Sprintf(`[{"ID": "1", "UpdatedAt": %s, "Spec": {"Name": "s"}, "SecretData": %q}]`, updated, data))
		if result := task.Check(arguments); result.Failed() || result.Changed() != changed || strings.Contains(result.Raw, "hunter") {
			t.Errorf("%s: %s", data, result.Raw)
		}
	}
}
