package generate

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host/hosttest"
	"gopack/internal/module"
	"gopack/internal/moduletest"
	"gopack/internal/option"
)

const generated = `{"container-web": "# made at noon\n[Service]\nExecStart=a\n", "pod-p": "[Service]\n"}`

func TestUnitsAreWrittenOnlyWhenTheyDiffer(t *testing.T) {
	h := hosttest.New(t)
	h.Answer("podman generate systemd", generated)
	task := moduletest.New(h, Systemd)
	const arguments = "{name: web, dest: $ROOT/units}"
	result := task.Changes(arguments)
	if text := h.Read("/units/container-web.service"); text != result.Get("systemd_units.container-web").Str || !strings.Contains(text, "ExecStart=a") {
		t.Errorf("the file holds %q, and the result is %s", text, result.Raw)
	}

	const sameUnit = "# made at night\r\n[Service]\r\nExecStart=a"
	h.Write("/units/container-web.service", sameUnit)
	task.Unchanged(arguments)
	if !task.Run("{name: web, dest: $ROOT/units, force: true}").Changed() || h.Read("/units/container-web.service") == sameUnit {
		t.Error("force did not write the file")
	}

	linked := h.Write("/elsewhere", "[Service]\nExecStart=b\n")
	if path := h.Path("/units/container-web.service"); os.Remove(path) != nil || os.Symlink(linked, path) != nil {
		t.Fatal("cannot make the link")
	}
	task.Changes(arguments)
	if !strings.Contains(h.Read("/elsewhere"), "ExecStart=a") {
		t.Error("the link was not followed")
	}
}

func TestOptionsBecomeFlags(t *testing.T) {
	h := hosttest.New(t)
	h.Answer("podman generate systemd", generated)
	result := moduletest.New(h, Systemd).Unchanged(`{name: web, restart_policy: no-restart, stop_timeout: 0, new: true, after: [a, b], env: {A: "it's"}}`)
	const want = `podman generate systemd --name --restart-policy=no --stop-timeout=0 --new --after=a --after=b -e='A=it\'s' --format json web`
	if got := result.Get("podman_command").Str; got != want {
		t.Errorf("the command is %s", got)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	h := hosttest.New(t)
	h.Fail("podman generate systemd", 125, "unknown shorthand flag")
	h.Answer("podman --version", "podman version 4.2.0")
	task := moduletest.New(h, Systemd)
	task.Fails("{name: -a}", "begin with a dash")
	task.Fails("{name: web, env: {A: b}}", "cannot generate systemd units for web", "needs Podman 4.3", "unknown shorthand flag")
}

func TestTheOptionOfContainersAndPods(t *testing.T) {
	h := hosttest.New(t)
	task := moduletest.New(h, &module.Module{
		Name: "workload", Options: option.Table{{Name: "remove", Type: option.Bool}, Option},
		Logic: module.Converges(func(call *module.Call, o *struct{ Remove bool }) error {
			units := For(podman.New(call.Host, ""), call.Args, "web")
			_, err := call.Converge(converge.Resource{Plan: func() (change *converge.Change, err error) {
				if o.Remove {
					return &converge.Change{Steps: []converge.Step{{Do: units.Remove}}}, nil
				}
				call.Result["units"], change, err = units.Plan()
				return change, err
			}})
			return err
		}),
	})
	if result := task.Unchanged("{}"); result.Get("units").Raw != "{}" || len(h.History()) > 0 {
		t.Errorf("without the option, the result is %s after %v", result.Raw, h.History())
	}
	h.Answer("podman generate systemd", generated)
	task.Changes("{generate_systemd: {path: ~/units, names: false, time: 3}}")
	if argv := h.History()[0].Argv; !slices.Equal(argv[3:], []string{"--stop-timeout=3", "--format", "json", "web"}) {
		t.Errorf("the command is %v", argv)
	}
	h.Write("/root/units/other.service", "")
	task.Run("{remove: true, generate_systemd: {path: ~/units}}")
	if left, err := os.ReadDir(h.Path("/root/units")); err != nil || len(left) != 1 || left[0].Name() != "other.service" {
		t.Errorf("the folder holds %v (%v)", left, err)
	}
}
