package pod

import (
	"reflect"
	"strings"
	"testing"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/module"
	"gopack/internal/moduletest"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/podmantest"
)

// setUp makes the running pod p, with the member m.
func setUp(t *testing.T) (*moduletest.Task, *podmantest.Podman) {
	h := hosttest.New(t)
	p := podmantest.New(h)
	p.Do("pod create --name p --publish 81:80")
	p.Do("create --name m --pod p localhost/bb")
	p.Do("pod start p")
	return moduletest.New(h, Module), p
}

const changed = "{name: p, state: started, publish: ['81:80', '82:81'], hostname: new}"

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestEachFlagOptionSettlesAndIsSeenWhenChangedOrRemoved(t *testing.T) {
	h := hosttest.New(t)
	podmantest.CheckEachFlag(t, flagTable, "../testdata/pod_options.yml", func(t *testing.T, given *value.Dict) ([]string, func([]string) []string) {
		args, err := (&option.Parser{Host: h.Host}).Parse(Module.Options, nil, given.Set("name", "p"))
		if err != nil {
			t.Fatal(err)
		}
		task := &task{options: &options{Name: "p"}, call: &module.Call{Args: args}}
		argv := append([]string{"podman"}, task.createArgs()...)
		if task.wanted, err = grammar.Parse(argv); err != nil {
			t.Fatal(err)
		}
		return argv, func(stored []string) []string { return task.differences(&podman.Pod{CreateCommand: stored}).Options() }
	})
}

func TestARemovalIsRepeatedIfAMemberEndsJustThen(t *testing.T) {
	h, tries := hosttest.New(t), 0
	p := podmantest.New(h)
	p.Do("pod create --name p")
	h.Script("podman pod rm", func(command host.Command) host.Output {
		if tries++; tries > 2 {
			return p.Run(command)
		}
		return host.Output{Status: 125, Stderr: "sending SIGKILL to container 1: container state improper: stopped"}
	})
	if result := moduletest.New(h, Module).Run("{name: p, state: absent}"); result.Failed() || p.Pod("p") != nil {
		t.Errorf("after %d tries, got %s", tries, result.Raw)
	}
}

func TestStates(t *testing.T) {
	task, _ := setUp(t)
	for _, row := range []struct{ state, commands, after string }{
		{"started", "create --name q, start q", "Running"},
		{"paused", "pause q", "Paused"},
		{"unpaused", "unpause q", "Running"},
		{"stopped", "stop q", "Exited"},
		{"paused", "start q, pause q", "Paused"},
		{"killed", "unpause q, kill q", "Exited"},
		{"absent", "rm -f q", ""},
	} {
		result := task.Changes("{name: q, state: " + row.state + "}")
		equal(t, strings.ReplaceAll(strings.Join(result.Strings("podman_actions"), ", "), "podman pod ", ""), row.commands)
		equal(t, result.Get("pod.State").Str, row.after)
	}
	task.Fails("{name: q, state: stopped}", "does not exist")
	equal(t, task.Run("{name: p, state: restarted}").Strings("actions"), []string{"restarted p"})
}

func TestTheDiffOfARunningPodThatIsReplacedHasNoState(t *testing.T) {
	task, _ := setUp(t)
	equal(t, task.Check(changed).Get("diff.after.@keys").Raw, `["hostname","publish"]`)
}

func TestANameAndAStateNeverReplaceAPodWithMembers(t *testing.T) {
	task, _ := setUp(t)
	task.Unchanged("{name: p, state: started}")
}

func TestNewSettingsAreTriedWithoutThePortsThatTheOldPodHolds(t *testing.T) {
	task, _ := setUp(t)
	commands := []string{
		"podman pod create --name p.gopack-trial --hostname new --publish 80/tcp --publish 82:81",
		"podman pod start p.gopack-trial",
		"podman pod rm --force --ignore --time 0 p.gopack-trial",
		"podman pod rm -f p",
		"podman pod create --name p --hostname new --publish 81:80 --publish 82:81",
		"podman pod start p",
	}
	equal(t, task.Check(changed).Strings("podman_actions"), commands)
	result := task.Changes(changed)
	equal(t, result.Strings("podman_actions"), commands)
	equal(t, result.Strings("actions"), []string{"recreated p", "started p"})
	equal(t, result.Get("reason").Str, "hostname, publish changed")
	equal(t, result.Strings("warnings"), []string{"Replacing the pod p removes its members: m."})
}

func TestTheTrialLeavesOutTheAddressThatTheOldPodHolds(t *testing.T) {
	task, p := setUp(t)
	p.Container(p.Pod("p").InfraContainerID).NetworkSettings.Networks = map[string]podman.Endpoint{"lan": {IPAddress: "10.0.0.9"}}
	for options, flags := range map[string]string{
		"network: ['lan:ip=10.0.0.9,alias=a']": "--network lan:alias=a", "network: ['lan:ip=10.0.0.8']": "--network lan:ip=10.0.0.8",
		"network: [lan], ip: 10.0.0.9": "--network lan", "network: [lan], ip: 10.0.0.8": "--network lan --ip 10.0.0.8",
	} {
		equal(t, task.Check("{name: p, "+options+"}").Get("podman_actions.0").Str, "podman pod create --name p.gopack-trial "+flags)
	}
}

func TestSettingsThatFailTheirTrialCostNothing(t *testing.T) {
	task, p := setUp(t)
	p.Do("create --name other localhost/bb")
	task.Host.Write("/id", "another pod's")
	for options, phrase := range map[string]string{
		"hostname: broken": "cannot start", "infra_name: other": "another container", "pod_id_file: $ROOT/id": "not this pod's",
		"infra_conmon_pidfile: $ROOT/none/pid": "cannot write",
	} {
		result := task.Fails("{name: p, state: started, "+options+"}", phrase, "kept with its members")
		if result.Changed() || len(p.Pods) != 1 || !p.Container("m").State.Running {
			t.Errorf("%s: %s", options, result.Raw)
		}
	}
}

func TestAFailureAfterTheTrialMakesTheOldPodAgain(t *testing.T) {
	task, p := setUp(t)
	before := p.Pod("p").CreateCommand
	task.Host.Fail("podman pod create --name p --hostname", 125, "no space left")
	result := task.Fails(changed, "no space left", "made again with its former settings", "were removed: m")
	equal(t, p.Pod("p").CreateCommand, before)
	if !result.Changed() || result.Get("pod.State").Str != "Running" {
		t.Errorf("%s", result.Raw)
	}
}

func TestAPodThatCannotBeRemovedIsUnchanged(t *testing.T) {
	task, p := setUp(t)
	task.Host.Fail("podman pod rm -f", 125, "busy")
	if result := task.Fails(changed, "busy", "The old pod is back"); result.Changed() || p.Container("m") == nil {
		t.Errorf("%s", result.Raw)
	}
}

func TestTheNextRunRecoversFromAKill(t *testing.T) {
	for _, words := range []string{"pod create", "pod start", "pod rm --force", "pod rm -f", "pod create --name p", "pod start p"} {
		task, p := setUp(t)
		p.KillAfter(words)
		if result := task.Run(changed); !result.Get("exception").Exists() {
			t.Fatalf("not killed after %s: %s", words, result.Raw)
		}
		equal(t, task.Run(changed).Get("actions.0").Str, "recovered p")
		task.Unchanged(changed)
		equal(t, []any{len(p.Pods), p.Pod("p").Hostname, p.Pod("p").State}, []any{1, "new", "Running"})
	}
}

func TestATrialPodThatNoJournalKnowsIsRemoved(t *testing.T) {
	task, p := setUp(t)
	p.Do("pod create --name p.gopack-trial")
	equal(t, task.Changes("{name: p}").Strings("actions"), []string{"recovered p"})
	equal(t, len(p.Pods), 1)
}

func TestAPodWithNoStoredCommandIsComparedWithInspect(t *testing.T) {
	task, p := setUp(t)
	p.Pod("p").CreateCommand, p.Pod("p").Hostname = nil, "old"
	if warning := task.Unchanged("{name: p, hostname: old, pid: host}").Get("warnings.0").Str; !strings.Contains(warning, "Not compared: pid") {
		t.Error(warning)
	}
	equal(t, task.Check("{name: p, hostname: new}").Get("reason").Str, "hostname changed")
}

func TestAnOptionNamesTheVersionThatItNeeds(t *testing.T) {
	task, _ := setUp(t)
	task.Host.Answer("podman --version", "podman version 4.5.0")
	result := task.Fails("{name: q, restart_policy: always}")
	equal(t, result.Get("msg").Str, "`restart_policy` needs Podman 4.6 or later, but this host has 4.5.0")
	task.Host.Answer("podman --version", "podman version 4.6.0")
	task.Changes("{name: q, restart_policy: always}")
}
