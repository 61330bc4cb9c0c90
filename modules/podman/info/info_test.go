package info

import (
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/module"
	"gopack/internal/moduletest"
)

// newPodman scripts a Podman that has a and b of every kind.
func newPodman(t *testing.T, m *module.Module) *moduletest.Task {
	h := hosttest.New(t)
	h.Script("podman", func(c host.Command) host.Output {
		if c.Argv[2] == "ls" {
			return host.Output{Stdout: "a\na\nb\n"}
		}
		var found []string
		for _, name := range c.Argv[4:] {
			if name != "a" && name != "b" {
				return host.Output{Status: 125, Stderr: "no such object: " + name}
			}
			found = append(found, `{"ID": "`+name+`"}`)
		}
		return host.Output{Stdout: "[" + strings.Join(found, ",") + "]"}
	})
	return moduletest.New(h, m)
}

func TestEachKind(t *testing.T) {
	for key, m := range map[string]*module.Module{"containers": Container, "pods": Pod, "images": Image, "networks": Network, "volumes": Volume, "secrets": Secret} {
		task := newPodman(t, m)
		for arguments, want := range map[string][]string{"{}": {"a", "b"}, "{name: b}": {"b"}} {
			if result := task.Unchanged(arguments); !slices.Equal(result.Strings(key+".#.ID"), want) {
				t.Errorf("%s %s: %s", m.Name, arguments, result.Raw)
			}
		}
		if m == Network || m == Volume || m == Secret {
			task.Fails("{name: none}", "no such object: none")
		} else if result := task.Unchanged("{name: none}"); result.Get(key).Raw != "[]" {
			t.Error(result.Raw)
		}
	}
}

func TestMissingNamesAreLeftOut(t *testing.T) {
	result := newPodman(t, Container).Unchanged("{name: [x, a, y, b]}")
	if !slices.Equal(result.Strings("containers.#.ID"), []string{"a", "b"}) || strings.Count(result.Get("stderr").Str, "no such object") != 2 {
		t.Error(result.Raw)
	}
}

func TestASecretsDataAreShownOnRequest(t *testing.T) {
	task := newPodman(t, Secret)
	task.Host.Answer("podman secret inspect --showsecret", `[{"SecretData": "hunter2"}]`)
	for arguments, want := range map[string]string{"{name: a}": "", "{name: a, showsecret: true}": "hunter2"} {
		if result := task.Unchanged(arguments); result.Get("secrets.0.SecretData").Str != want {
			t.Error(result.Raw)
		}
	}
}
