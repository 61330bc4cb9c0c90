package versions

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gopack/internal/engine/podman"
	"gopack/internal/host/hosttest"
	"gopack/modules/podman/flags"
	"gopack/modules/podman/grammar"
)

func clientOf(t *testing.T, version, networks string) *podman.Client {
	h := hosttest.New(t)
	h.Answer("podman --version", "podman version "+version)
	h.Answer("podman network inspect", networks)
	return podman.New(h.Host, "")
}

func TestFeaturesNameRealFlags(t *testing.T) {
	for subcommand, image := range map[string]string{"run": "image", "pod create": ""} {
		for _, f := range commandFeatures[subcommand] {
			regexp.MustCompile(f.Pattern)
			for flag := range strings.FieldsSeq(f.Flags) {
				argv := strings.Fields("podman " + subcommand + " --" + flag + "=1 " + image)
				if command, err := grammar.Parse(argv); err != nil || command.Values[flag] == nil {
					t.Errorf("%v: the grammar has no such flag (%v)", argv, err)
				}
			}
		}
	}
}

func TestWorkloads(t *testing.T) {
	table := flags.Table{flags.Int("retries", "retry", "")}
	for _, row := range []struct{ command, version, networks, want string }{
		{"run --group-entry x --retry 2 i", "4.3.1", "", "`retries` needs Podman 5.0 or later, but this host has 4.3.1"},
		{"run --retry 2 i", "5.0.0", "", "<nil>"},
		{"run --restart always i", "4.5.0", "", "<nil>"},
		{"pod create --restart always", "4.5.0", "", "`--restart` needs Podman 4.6 or later, but this host has 4.5.0"},
		{"run --network pasta i", "4.3.1", "[]", "`--network` with \"pasta\" needs Podman 4.4 or later, but this host has 4.3.1"},
		{"run --network pasta i", "4.3.1", `[{"name": "pasta"}]`, "<nil>"},
	} {
		command, err := grammar.Parse(strings.Fields("podman " + row.command))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(CheckWorkload(clientOf(t, row.version, row.networks), command, table)); got != row.want {
			t.Errorf("%s on %s: %s", row.command, row.version, got)
		}
	}
}

func TestExplain(t *testing.T) {
	failure, args := &podman.Error{Command: "podman image pull"}, []string{"image", "pull", "--retry=2", "i"}
	if err := Explain(clientOf(t, "4.9.3", ""), failure, args); !errors.Is(err, failure) || !strings.HasPrefix(err.Error(), "`--retry` needs Podman 5.0") {
		t.Error(err)
	}
	if err := Explain(clientOf(t, "5.0.0", ""), failure, args); err != failure {
		t.Error(err)
	}
}
