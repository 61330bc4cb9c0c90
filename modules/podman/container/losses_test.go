package container

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func TestAContainerThatEndedDuringItsTrialIsNotKept(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c localhost/bb sleep")
	before := state(p)
	p.KillAfter("start")
	task.Run(with("command: late-failure, settle_time: 15"))
	// This is what a shutdown leaves of a program that exits with 0 on SIGTERM.
	p.Do("stop c")
	warns(t, task.Run(with("")), "has now been undone")
	equal(t, state(p), before)
}

func TestTheRunAfterAKillGivesTheTrialThatWasAskedFor(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c localhost/bb sleep")
	before := state(p)
	p.KillAfter("start")
	task.Run(with("state: healthy, healthcheck: 'false'"))
	task.Run(with(""))
	equal(t, state(p), before)
}

func TestAStopThatWasCutOffIsFinishedBeforeTheStart(t *testing.T) {
	for _, cutOff := range []string{with("tty: true"), with("state: stopped")} {
		task, p := setUp(t)
		p.Do("run --name c localhost/bb sleep")
		old, before := p.Container("c"), state(p)
		task.Host.Script("podman stop", func(host.Command) host.Output {
			old.State.Status, old.State.Running = "stopping", false
			hosttest.Kill()
			return host.Output{}
		})
		task.Run(cutOff)
		task.Host.Script("podman stop", p.Run)
		task.Changes(with(""))
		equal(t, state(p), before)
	}
}

func TestAContainerInTheOldOnesNamespaceIsRestartedAfterARollback(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c localhost/bb sleep")
	p.Do("run --name side --requires c localhost/bb sleep")
	p.Do("run --name app --requires c localhost/bb sleep")
	p.Container("side").HostConfig.NetworkMode = "container:" + p.Container("c").ID
	task.Host.Sleep(time.Second)
	commands := task.Fails(with("command: /nowhere, recreate: true"), "is back").Strings("podman_actions")
	equal(t, commands[len(commands)-2:], []string{"podman start " + p.Container("c").ID, "podman restart " + p.Container("side").ID})
}

func TestAnAnonymousVolumeIsNamedBeforeItIsLeftBehind(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c localhost/bb sleep")
	volume := strings.Repeat("ab", 32)
	p.Container("c").Mounts = []podman.Mount{{Name: volume, Destination: "/data"}, {Name: "named", Destination: "/kept"}}
	warns(t, task.Check(with("tty: true")), "stay behind in the volume "+volume+". To keep the data from now on, give /data a named volume")
	warns(t, task.Check(with("tty: true, delete_volumes: true")), "Its data are deleted")
	equal(t, len(task.Check(with("tty: true")).Strings("warnings")), 1)
	equal(t, len(task.Check(with("volume: ['"+volume+":/data']")).Strings("warnings")), 0)
	equal(t, len(task.Unchanged(with("")).Strings("warnings")), 0)
}

func TestAnUnhealthyContainerThatIsOnlyToRunGetsAWarning(t *testing.T) {
	task, p := setUp(t)
	p.Do("run --name c --health-cmd false localhost/bb sleep")
	p.Do("healthcheck run c")
	warns(t, task.Unchanged(with("healthcheck: 'false'")), "its health check fails")
}

func TestAnotherTagOfTheImageIsAChangeForAUnitThatNamesIt(t *testing.T) {
	task, p := setUp(t)
	p.Images["localhost/app:1"], p.Images["localhost/app:2"] = "same", "same"
	task.Host.Script("podman generate systemd", func(host.Command) host.Output {
		units, _ := json.Marshal(map[string]string{"container-c": strings.Join(p.Container("c").Config.CreateCommand, " ")})
		return host.Output{Stdout: string(units)}
	})
	task.Changes(with("image: 'localhost/app:1'"))
	task.Unchanged(with("image: 'localhost/app:2'"))
	const unit = "generate_systemd: {new: true}, image: 'localhost/app:%d'"
	task.Run(with(fmt.Sprintf(unit, 1)))
	if result := task.Changes(with(fmt.Sprintf(unit, 2))); !strings.Contains(result.Get("podman_systemd.container-c").Str, "app:2") {
		t.Error(result.Raw)
	}
}

func TestAListGivenToAnOptionOfTextIsNotSpeltAsInPython(t *testing.T) {
	task, p := setUp(t)
	const lists = "healthcheck: [/bin/ls, /tmp], entrypoint: [/bin/sh, -c], dns_option: ['ndots:1', rotate]"
	task.Changes(with(lists))
	command := p.Container("c").Config.CreateCommand
	for _, word := range []string{`["/bin/ls","/tmp"]`, `--entrypoint=["/bin/sh","-c"]`, "ndots:1,rotate"} {
		if !slices.Contains(command, word) {
			t.Errorf("%q lacks %s", command, word)
		}
	}
	task.Changes(with(lists + ", state: quadlet"))
	if text := task.Host.Read("/etc/containers/systemd/c.container"); !strings.Contains(text, `HealthCmd=["/bin/ls","/tmp"]`) {
		t.Error(text)
	}
}

func TestAByteOrderMarkInAnEnvFileIsNamed(t *testing.T) {
	task, _ := setUp(t)
	task.Host.Write("/env", "\ufeffA=1\n")
	task.Fails(with("env_file: $ROOT/env"), "byte order mark")
	task.Fails(with("label_file: $ROOT/env"), "byte order mark")
	warns(t, task.Run(with("env_file: $ROOT/env, state: quadlet")), "byte order mark")
}

func TestANegativeSettleTimeIsRefusedForAQuadletToo(t *testing.T) {
	task, _ := setUp(t)
	task.Fails(with("state: quadlet, settle_time: -1"), "must not be negative")
}

func TestAbsentRemovesAQuadletFileOnlyIfTheTaskSaysWhereItIs(t *testing.T) {
	task, _ := setUp(t)
	const path = "/etc/containers/systemd/c.container"
	task.Changes(with("state: quadlet, decryption_key: '/key:hunter2'"))
	warns(t, task.Unchanged("{name: c, state: absent}"), "c.container will bring the container c back")
	task.Unchanged("{name: other, state: absent, quadlet_filename: c}")
	task.Changes("{name: c, state: absent, quadlet_filename: c}")
	if files := task.Host.Files(); files[path]+files[path+".passphrase"] != "" {
		t.Error(files)
	}
}

func TestNoPasswordReachesAQuadletFileOrAResult(t *testing.T) {
	task, p := setUp(t)
	const path = "/etc/containers/systemd/c.container"
	task.Host.Write(path, "[Container]\nImage=a\nPodmanArgs=--decryption-key /key:hunter1\nPodmanArgs=--creds\nPodmanArgs=u:hunter0\n")
	results := []moduletest.Result{task.Changes(with("state: quadlet, decryption_key: '/key:hunter2'"))}
	if text := task.Host.Read(path); strings.Contains(text, "hunter") || !strings.Contains(text, "/key:file="+task.Host.Path(path)+".passphrase") {
		t.Error(text)
	}
	equal(t, task.Host.Files()[path+".passphrase"], "-rw------- hunter2")
	for _, words := range []string{"--creds, 'u:hunter2'", "--novel, '--creds=u:hunter2'", "'--creds u:hunter2'", "'--decryption-key=/key:hunter2'"} {
		for _, state := range []string{"started", "quadlet"} {
			results = append(results, task.Fails(with("cmd_args: ["+words+"], state: "+state), "would be stored"))
		}
	}
	p.Do("run --name c --creds u:hunter3 --secret s,type=env,target=WORD --env WORD=hunter4 localhost/bb sleep")
	p.Container("c").Config.CreateCommand = strings.Fields("podman run --novel --creds u:hunter3 --secret s,type=env,target=WORD localhost/bb")
	for _, result := range append(results, task.Unchanged("{name: c}")) {
		if strings.Contains(result.Raw, "hunter") {
			t.Error(result.Raw)
		}
	}
}

func TestEachItemOfABatchIsATaskOfItsOwn(t *testing.T) {
	single, p := setUp(t)
	task := moduletest.New(single.Host, Batch)
	if result := task.Run("{containers: [{name: a, image: localhost/bb}, {name: b, novel: 1}]}"); !result.Declined || len(p.Containers) > 0 {
		t.Error(result.Raw)
	}
	p.Do("run --name b localhost/bb sleep")
	task.Host.Script("podman stop --time 7200 b", func(c host.Command) host.Output {
		if c.Timeout < 2*time.Hour {
			t.Errorf("the stop got only %s", c.Timeout)
		}
		return p.Run(c)
	})
	equal(t, task.Changes("{containers: [{name: a, state: absent}, {name: b, state: stopped, stop_time: 7200}]}").Strings("podman_actions"),
		[]string{"podman stop --time 7200 b"})
}

func TestABatchAsksPodmanAboutAsManyNamesForEachItemHoweverManyThereAre(t *testing.T) {
	names := func(count int) (asked int) {
		single, _ := setUp(t)
		task := moduletest.New(single.Host, Batch)
		for _, version := range []string{"old", "new"} {
			items := make([]string, count)
			for i := range items {
				items[i] = fmt.Sprintf("{name: c%d, image: localhost/bb, state: created, command: %s}", i, version)
			}
			equal(t, len(task.Run("{containers: ["+strings.Join(items, ", ")+"]}").Strings("actions")), count)
		}
		for _, run := range task.Host.History() {
			asked += len(run.Argv)
		}
		return asked
	}
	if few, many := names(3), names(12); many > 4*few {
		t.Errorf("3 items took %d words, and 12 took %d", few, many)
	}
}

func TestABatchFindsABackupThatNoJournalKnows(t *testing.T) {
	single, p := setUp(t)
	p.Do("run --name c.gopack-old localhost/bb sleep")
	result := moduletest.New(single.Host, Batch).Changes("{containers: [{name: a, state: absent}, " + with("") + "]}")
	equal(t, result.Strings("actions"), []string{"recovered c"})
}
