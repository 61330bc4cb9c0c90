package container

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
	"gopack/modules/podman/podmantest"
)

func setUp(t *testing.T) (*moduletest.Task, *podmantest.Podman) {
	h := hosttest.New(t)
	return moduletest.New(h, Module), podmantest.New(h)
}

// with returns the arguments for the container c, with further options.
func with(options string) string {
	if !strings.Contains(options, "image:") {
		options = "image: localhost/bb, " + options
	}
	if !strings.Contains(options, "command:") {
		options = "command: sleep, " + options
	}
	return "{name: c, " + options + "}"
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func warns(t *testing.T, result moduletest.Result, phrase string) {
	t.Helper()
	if !strings.Contains(strings.Join(result.Strings("warnings"), "\n"), phrase) {
		t.Errorf("no warning holds %q: %s", phrase, result.Raw)
	}
}

// state lists the name, ID and status of every container.
func state(p *podmantest.Podman) (lines []string) {
	for _, c := range p.Containers {
		lines = append(lines, c.Name+" "+c.ID+" "+c.State.Status)
	}
	return lines
}

// changesBy asserts a change whose commands are these: in check mode, in the result, and on the host.
func changesBy(t *testing.T, task *moduletest.Task, arguments string, commands ...string) moduletest.Result {
	t.Helper()
	for i := range commands {
		commands[i] = "podman " + commands[i]
	}
	equal(t, task.Check(arguments).Strings("podman_actions"), commands)
	earlier := len(task.Host.Changes())
	result := task.Changes(arguments)
	equal(t, result.Strings("podman_actions"), commands)
	equal(t, task.Host.Changes()[earlier:], commands)
	return result
}

func TestLifeCycle(t *testing.T) {
	task, p := setUp(t)
	result := changesBy(t, task, with("env: {A: 1}"), "run --name c --env A=1 --detach=True localhost/bb sleep")
	old := p.Container("c").ID
	equal(t, []string{result.Get("actions").Raw, result.Get("stdout").Str, result.Get("container.ID").Str}, []string{`["started c"]`, old + "\n", old})

	result = changesBy(t, task, with("env: {A: 2}"),
		"rename "+old+" c.gopack-old", "create --name c --env A=2 localhost/bb sleep", "stop "+old, "start c", "rm --force "+old)
	equal(t, []string{result.Get("actions").Raw, result.Get("reason").Str, result.Get("diff.before").Raw},
		[]string{`["recreated c"]`, "env changed", `{"env":["A=1"]}`})

	changesBy(t, task, "{name: c, state: stopped, stop_time: 3}", "stop --time 3 c")
	changesBy(t, task, "{name: c}", "start c")
	p.Do("pause c")
	changesBy(t, task, "{name: c}", "unpause c")
	task.Fails("{name: c, state: absent, force_delete: false}", "stop it first")
	equal(t, changesBy(t, task, "{name: c, state: absent}", "rm --force c").Get("container").Raw, "{}")
}

func TestNoChangeStartsOneProgram(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c localhost/bb sleep")
	task.Unchanged(with(""))
	equal(t, len(task.Host.History()), 1)
}

func TestARestartThatGivesOnlyTheImageKeepsTheSettings(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c -e A=1 localhost/bb")
	result := task.Run("{name: c, image: localhost/bb, force_restart: true}")
	equal(t, result.Strings("podman_actions"), []string{"podman restart c"})
	warns(t, result, "only restarted")
}

func TestPresentStartsTheNewContainerOnlyIfTheOldOneRan(t *testing.T) {
	task, p := setUp(t)
	equal(t, task.Changes(with("state: present")).Strings("actions"), []string{"created c"})
	equal(t, task.Changes(with("state: present, tty: true")).Strings("actions"), []string{"recreated c"})
	p.Do("start c")
	equal(t, task.Changes(with("state: present")).Strings("actions"), []string{"recreated c", "started c"})
	equal(t, p.Container("c").State.Status, "running")
}

func TestAFailedReplacementBringsTheOldContainerBack(t *testing.T) {
	for _, verb := range []string{"start", "stop", "pause"} {
		for options, phrase := range map[string]string{
			"command: /nowhere": "/nowhere", "command: crash": "last words", "state: healthy, healthcheck: 'false'": "is unhealthy",
		} {
			task, p := setUp(t)
			p.Do("run --name c localhost/bb sleep")
			p.Do(verb + " c")
			before := state(p)
			result := task.Fails(with(options), phrase, "The old container is back")
			equal(t, state(p), before)
			if result.Changed() || len(result.Strings("actions")) > 0 {
				t.Errorf("%s after %s: %s", options, verb, result.Raw)
			}
		}
	}
}

func TestASelfRemovingContainerIsMadeAgain(t *testing.T) {
	task, p := setUp(t)
	task.Host.Answer("podman events", `{"ContainerExitCode": 3}`+"\n")
	task.Fails(with("rm: true, command: crash, settle_time: 1"), "status 3")
	task.Changes(with("rm: true, env: {A: old}"))
	if result := task.Fails(with("rm: true, command: crash"), "status 3", "made again"); !result.Changed() {
		t.Errorf("the container has a new ID, but: %s", result.Raw)
	}
	task.Unchanged(with("rm: true, env: {A: old}"))
	old := p.Container("c").ID
	changesBy(t, task, with(""),
		"rename "+old+" c.gopack-old", "create --name c localhost/bb sleep", "stop "+old, "rm --force "+old, "start c", "rm --force "+old)
}

func TestTheNextRunFinishesOrUndoesAKilledOne(t *testing.T) {
	for _, verb := range []string{"rename", "create", "stop", "start", "rm"} {
		for _, command := range []string{"other", "/nowhere"} {
			t.Run(verb+" "+command, func(t *testing.T) {
				task, p := setUp(t)
				p.Do("run --name c localhost/bb sleep")
				before, arguments := state(p), with("command: "+command)
				p.KillAfter(verb)
				if result := task.Run(arguments); !result.Get("exception").Exists() {
					t.Fatalf("not killed: %s", result.Raw)
				}
				equal(t, task.Check(arguments).Strings("actions"), []string{"recovered c"})
				result := task.Run(arguments)
				equal(t, result.Get("actions.0").Str, "recovered c")
				if command == "/nowhere" {
					equal(t, state(p), before)
					return
				}
				task.Unchanged(arguments)
				equal(t, len(p.Containers), 1)
			})
		}
	}
}

func TestABackupThatNoJournalKnowsIsPutBack(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c localhost/bb sleep")
	before := state(p)
	p.Do("rename c c.gopack-old")
	equal(t, task.Changes(with("")).Strings("actions"), []string{"recovered c"})
	equal(t, state(p), before)
}

func TestDependentsAreNotLostUnasked(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c localhost/bb sleep")
	p.Do("run --name app --requires c localhost/bb sleep")
	task.Fails(with("tty: true"), "depend on it: app")
	equal(t, len(task.Host.Changes()), 0)
	result := task.Run(with("recreate: true"))
	warns(t, result, "depend on it: app")
	equal(t, result.Get("podman_actions.4").Str, "podman rm --depend --force id0000000001")
}

func TestHealthyWaitsForAContainerThatIsAsWanted(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c --health-cmd true localhost/bb sleep")
	equal(t, task.Unchanged(with("state: healthy, healthcheck: 'true'")).Get("container.State.Health.Status").Str, "healthy")
	p.Container("c").State.Health.Status = ""
	task.Host.Answer("podman healthcheck", "")
	task.Fails(with("state: healthy, healthcheck: 'true', healthy_wait_timeout: 5"), "healthy_wait_timeout")
}

func TestPulls(t *testing.T) {
	task, p := setUp(t)
	const image, pulled = "image: 'example.test/app:1'", "pulled image example.test/app:1"
	task.Fails(with(image), "cannot pull")
	p.Registry["example.test/app:1"] = "first"
	equal(t, task.Changes(with(image)).Strings("actions"), []string{pulled, "started c"})
	task.Unchanged(with(image + ", pull: always"))
	p.Registry["example.test/app:1"] = "second"
	task.Unchanged(with(image))
	equal(t, task.Run(with(image+", pull: always")).Strings("actions"), []string{pulled, "recreated c"})
	clear(p.Registry)
	warns(t, task.Unchanged(with(image+", pull: newer")), "Cannot look for a newer")
}

func TestAFailedContainerTakesItsNewPodAlong(t *testing.T) {
	task, p := setUp(t)
	task.Fails(with("pod: 'new:p', command: /nowhere"), "/nowhere")
	equal(t, len(p.Pods)+len(p.Containers), 0)
	task.Changes(with("pod: 'new:p'"))
	task.Fails(with("pod: 'new:p', command: /nowhere"), "/nowhere")
	equal(t, p.Container("c").Pod, p.Pod("p").ID)
}

func TestTheIDFileFollowsTheContainer(t *testing.T) {
	task, p := setUp(t)
	task.Run(with("cidfile: $ROOT/cid"))
	task.Host.Write("/cid", p.Container("c").ID)
	for _, command := range []string{"other", "/nowhere"} {
		task.Run(with("cidfile: $ROOT/cid, command: " + command))
		equal(t, task.Host.Read("/cid"), p.Container("c").ID)
	}
}

func TestAJobThatFailsInTheForegroundIsKept(t *testing.T) {
	task, p := setUp(t)
	if result := task.Fails(with("detach: false, command: /nowhere")); !result.Changed() || p.Container("c") == nil {
		t.Errorf("%s", result.Raw)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	task, _ := setUp(t)
	for arguments, phrase := range map[string]string{
		"{name: --all}": "cannot be the name", "{name: c}": "without `image`", "{name: c, state: created}": "needs `image`",
		with("image: --privileged"): "begins with a dash", with(`command: "it's"`): "no closing quotation", with("command: {a: b}"): "not a mapping",
		with("cmd_args: [--rm, stray]"): "whole flags", with("cmd_args: ['--creds=a:hunter2']"): "podman_login",
		with("stop_time: soon"): "whole number", with("settle_time: -1"): "negative", with("state: healthy, detach: false"): "runs detached",
		with("quadlet_state: started"): "needs `state: quadlet`",
	} {
		task.Fails(arguments, phrase)
	}
	task.Unchanged("{name: --all, state: absent, stop_time: soon}")
	equal(t, len(task.Host.Changes()), 0)
}

func TestBatch(t *testing.T) {
	single, p := setUp(t)
	task := moduletest.New(single.Host, Batch)
	batch := func(items ...string) string {
		for i, item := range items {
			items[i] = "{image: localhost/bb, " + item + "}"
		}
		return fmt.Sprintf("{containers: [%s]}", strings.Join(items, ", "))
	}
	const app = "name: app, requires: c"
	result := task.Changes(batch("name: c", app))
	equal(t, slices.Concat(result.Strings("actions"), result.Strings("containers.#.Name")), []string{"started c", "started app", "c", "app"})

	programs := len(task.Host.History())
	task.Unchanged(batch("name: c", app))
	equal(t, len(task.Host.History())-programs, 2)

	before := state(p)
	task.Fails(batch("name: new", "name: c, tty: true"), "containers[1]", "depend on it")
	task.Fails(batch("name: new", "name: c, novel: 1"), "containers[1]", "novel")
	equal(t, state(p), before)

	equal(t, task.Run(batch("name: c, recreate: true", app)).Strings("actions"), []string{"recreated c", "started app"})
	equal(t, task.Run(batch(app+", state: absent", "name: c, tty: true")).Strings("actions"), []string{"deleted app", "recreated c"})
	equal(t, task.Run(batch("name: job", "name: job, state: stopped")).Strings("actions"), []string{"started job", "stopped job"})

	result = task.Fails(batch("name: good", "name: bad, command: /nowhere", "name: never"), "containers[1]")
	if !result.Changed() || p.Container("good") == nil || cmp.Or(p.Container("bad"), p.Container("never")) != nil {
		t.Errorf("%s left %q", result.Raw, state(p))
	}
}

func TestExec(t *testing.T) {
	h := hosttest.New(t)
	task := moduletest.New(h, Exec)
	h.Script("podman container exec", func(c host.Command) host.Output { return host.Output{Stdout: strings.Join(c.Argv[3:], "|")} })
	const arguments = `{name: c, command: "echo 'a b'", env: {A: b}, user: me, tty: true}`
	if result := task.Check(arguments); !result.Changed() || len(h.History()) > 0 {
		t.Errorf("check mode: %s", result.Raw)
	}
	equal(t, task.Run(arguments).Get("stdout").Str, "--tty|--env|A=b|--user|me|c|echo|a b")
	for status, ran := range map[int]bool{3: true, 125: false} {
		h.Fail("podman container exec", status, "no")
		if result := task.Fails(arguments); result.Changed() != ran || result.Get("rc").Int() != int64(status) {
			t.Errorf("status %d: %s", status, result.Raw)
		}
	}
	task.Fails("{name: c, argv: []}", "is empty")
	task.Fails("{name: c, argv: [a], env: {A: 1}}", "put it in quotes")
	task.Fails("{name: -l, argv: [a]}", "dash")
}
