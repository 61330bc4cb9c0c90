package compose

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const (
	program = "docker --host unix:///var/run/docker.sock "
	config  = `{"name": "shop", "services": {"web": {"image": "web:1", "build": {"args": {"TOKEN": "hunter2"}}}}}`
)

// shop is a project with one service. It has one container, or nothing at all.
type shop struct {
	*moduletest.Task
	container string
	// after is the container that a command leaves, and output is what the command or its dry run prints.
	after  string
	output host.Output
	ran    []string
}

func web(id, startedAt string, running bool) string {
	return fmt.Sprintf(`[{"Id": %q, "Name": "/shop-web-1", "Config": {"Labels": {"com.docker.compose.service": "web"}},
		"State": {"StartedAt": %q, "Running": %t}}]`, id, startedAt, running)
}

var running, stopped = web("a", "2029", true), web("a", "2029", false)

func newShop(t *testing.T, before, after string) *shop {
	h := hosttest.New(t)
	h.Write("/shop/compose.yaml", "")
	s := &shop{Task: moduletest.New(h, Module), container: before, after: after}
	h.Answer(program+"image inspect", `[{"Id": "sha256:1", "RepoTags": ["web:1"]}]`)
	h.Answer(program+"volume ls", "")
	h.Answer(program+"network inspect", `[{"Id": "n", "Name": "shop_default"}]`)
	h.Script(program+"container inspect", func(host.Command) host.Output { return host.Output{Stdout: s.container} })
	for _, kind := range []string{"container", "network"} {
		h.Script(program+kind+" ls", func(host.Command) host.Output {
			if s.container == "" {
				return host.Output{}
			}
			return host.Output{Stdout: "id\n"}
		})
	}
	h.Script(program+"compose", func(command host.Command) host.Output {
		switch args := command.Argv[slices.Index(command.Argv, "--project-directory")+2:]; args[0] {
		case "config":
			return host.Output{Stdout: config}
		case "ps":
			return host.Output{Stdout: `{"Name": "shop-web-1", "Labels": "a=b,c=d", "Networks": "x,y", "Publishers": null}` + "\n"}
		case "images":
			return host.Output{Stdout: `{"shop-web-1": {"ID": "sha256:1"}}`}
		default:
			if s.ran = append(s.ran, strings.Join(args, " ")); !slices.Contains(args, "--dry-run") {
				s.container = s.after
			}
			return s.output
		}
	})
	return s
}

func task(more string) string { return "{project_src: $ROOT/shop, " + more + "}" }

func statusesOf(result moduletest.Result) string {
	var words []string
	for _, action := range result.Get("actions").Array() {
		words = append(words, action.Get("what").Str+" "+action.Get("status").Str)
	}
	return strings.Join(words, ", ")
}

func TestCheckModeAndTheRunReportTheSameActions(t *testing.T) {
	for _, c := range []struct{ state, before, after, progress, want string }{
		{"present", "", running, "Network shop_default Creating\nContainer shop-web-1 Creating", "network Creating, container Creating, container Starting"},
		{"present", running, running, "Container shop-web-1 Running", ""},
		{"present", stopped, web("a", "2030", true), "", "container Starting"},
		{"present", running, web("b", "2030", true), " DRY-RUN MODE -  Container shop-web-1  Recreate", "container Recreate, container Starting"},
		{"stopped", running, stopped, "Container shop-web-1 Stopping", "container Stopping"},
		// Compose prints its progress for what needs no work too.
		{"stopped", stopped, stopped, "Container shop-web-1 Stopping", ""},
		{"absent", "", "", "Network shop_default Removing", ""},
		{"restarted", running, web("a", "2030", true), "Container shop-web-1 Restarting", "container Restarting"},
		{"absent", running, "", "Container shop-web-1 Stopping\nContainer shop-web-1 Removing\nNetwork shop_default Removing",
			"network Removing, container Stopping, container Removing"},
	} {
		s := newShop(t, c.before, c.after)
		s.output.Stderr = c.progress + "\n"
		for _, run := range []func(string) moduletest.Result{s.Check, s.Run} {
			if result := run(task("state: " + c.state)); statusesOf(result) != c.want || result.Changed() != (c.want != "") || result.Failed() {
				t.Errorf("%s after %q: want %q, got %s", c.state, c.progress, c.want, result.Raw)
			}
		}
	}
}

func TestADryRunNeitherPullsNorBuildsNorStarts(t *testing.T) {
	s := newShop(t, running, running)
	arguments := task("pull: always, build: always, wait: true, wait_timeout: 9, scale: {web: 2}, services: [web]")
	s.Check(arguments)
	s.Unchanged(arguments)
	want := []string{
		"up --detach --quiet-pull --scale web=2 --no-start --dry-run -- web",
		"up --detach --quiet-pull --pull always --build --scale web=2 --wait --wait-timeout 9 -- web",
	}
	if !slices.Equal(s.ran, want) {
		t.Errorf("got  %q\nwant %q", s.ran, want)
	}
	if result := s.Run(task("build: always, ignore_build_events: false")); !result.Changed() || statusesOf(result) != "image Building" {
		t.Error(result.Raw)
	}
}

func TestAFailureGivesItsCauseAndWhatItChangedButNoBuildArgument(t *testing.T) {
	for after, changed := range map[string]bool{running: false, web("b", "0001", false): true} {
		s := newShop(t, running, after)
		s.output = host.Output{Status: 1, Stderr: "level=warning msg=\"old hunter2\"\n Container shop-web-1 Recreate\nthe port is taken by hunter2\n"}
		result := s.Fails(task(""), "`docker compose up` failed for ", "/shop: the port is taken")
		if result.Changed() != changed || strings.Contains(result.Raw, "hunter2") || len(result.Strings("warnings")) != 1 {
			t.Error(result.Raw)
		}
	}
}

func TestTheListsAreSplit(t *testing.T) {
	result := newShop(t, running, running).Unchanged(task(""))
	if got := result.Get("[containers.0.[Labels,Networks,Names,Publishers],images.#.ID]").Raw; got != `[[{"a":"b","c":"d"},["x","y"],["shop-web-1"],[]],["sha256:1"]]` {
		t.Error(got)
	}
}

func TestBadInputRunsNothing(t *testing.T) {
	s := newShop(t, running, "")
	s.Fails("{project_src: $ROOT/none}", "is not a directory")
	s.Fails("{project_src: $ROOT/tmp}", "does not contain compose.yaml")
	s.Fails(task("files: [other.yml]"), `Cannot find Compose file "other.yml"`)
	s.Fails(task("scale: {web: -1}"), "scale[web]")
	if len(s.ran) > 0 {
		t.Error(s.ran)
	}
}
