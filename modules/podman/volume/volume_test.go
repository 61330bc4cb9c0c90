package volume

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// fakePodman keeps volumes, and refuses the option `nonsense`.
type fakePodman struct {
	*moduletest.Task
	volumes map[string]*podman.Volume
}

func newPodman(t *testing.T, version string) *fakePodman {
	h := hosttest.New(t)
	p := &fakePodman{moduletest.New(h, Module), map[string]*podman.Volume{}}
	if err := os.Mkdir(h.Path("/data"), 0o755); err != nil {
		t.Fatal(err)
	}
	h.Answer("podman --version", "podman version "+version)
	h.Answer("podman ps", "")
	h.Script("podman volume create", p.create)
	h.Script("podman volume inspect", p.existing(func(v *podman.Volume) any { return v }))
	h.Script("podman volume rm", p.existing(func(v *podman.Volume) any { delete(p.volumes, v.Name); return nil }))
	h.Script("podman volume mount", p.existing(func(v *podman.Volume) any { v.MountCount++; return nil }))
	h.Script("podman volume unmount", p.existing(func(v *podman.Volume) any { v.MountCount--; return nil }))
	return p
}

func (p *fakePodman) existing(act func(*podman.Volume) any) hosttest.Script {
	return func(c host.Command) host.Output {
		volume := p.volumes[c.Argv[len(c.Argv)-1]]
		if volume == nil {
			return host.Output{Status: 125, Stderr: "no such volume"}
		}
		encoded, _ := json.Marshal(act(volume))
		return host.Output{Stdout: string(encoded)}
	}
}

func (p *fakePodman) create(c host.Command) host.Output {
	volume := &podman.Volume{Name: c.Argv[3], Driver: "local", Mountpoint: p.Host.Path("/data"), Labels: map[string]string{}, Options: map[string]string{}}
	for pair := range slices.Chunk(c.Argv[4:], 2) {
		key, text, _ := strings.Cut(pair[1], "=")
		map[string]map[string]string{"--label": volume.Labels, "--opt": volume.Options}[pair[0]][key] = text
	}
	if volume.Options["nonsense"] != "" {
		return host.Output{Status: 125, Stderr: "invalid mount option"}
	}
	p.volumes[volume.Name] = volume
	return host.Output{}
}

func TestCreateReplaceAndRemove(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Changes("{name: v}")
	result := p.Changes("{name: v, label: {a: 1}}")
	if want := []string{"podman volume rm v", "podman volume create v --label a=1"}; !slices.Equal(result.Strings("podman_actions"), want) ||
		result.Get("volume.Labels.a").Str != "1" || len(p.volumes) != 1 {
		t.Error(result.Raw, p.volumes)
	}
	p.Host.Answer("podman ps", "web\n")
	if result := p.Changes("{name: v, state: absent}"); !strings.HasSuffix(result.Get("warnings.0").Str, "use it: web.") {
		t.Error(result.Raw)
	}
}

func TestAVolumeWithSomethingToLoseIsKept(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Changes("{name: v}")
	old := p.volumes["v"]
	p.Host.Write("/data/file", "precious")
	p.Host.Answer("podman ps", "web\n")
	p.Fails("{name: v, label: {a: b}}", "label changed", "used by web and it holds data")
	if result := p.Fails("{name: v, options: [nonsense=1], recreate: true}", "left as it is"); result.Changed() {
		t.Error(result.Raw)
	}
	old.Driver = "nfs"
	if p.Fails("{name: v}", "its driver nfs may hold data"); p.volumes["v"] != old {
		t.Error("the volume was replaced")
	}
	if result := p.Run("{name: v, recreate: true}"); result.Get("podman_actions.0").Str != "podman volume rm -f v" {
		t.Error(result.Raw)
	}
}

func TestAFailureAfterTheRemovalSaysChanged(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Changes("{name: v}")
	p.Host.Fail("podman volume create v", 125, "no space left")
	if result := p.Fails("{name: v, label: {a: b}}", "no space left"); !result.Changed() || result.Get("volume").Raw != "{}" {
		t.Error(result.Raw)
	}
}

func TestOptionsThatPodmanRewrites(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.volumes["v"] = &podman.Volume{Name: "v", Driver: "local", Timeout: new(5),
		Options: map[string]string{"GID": "8", "UID": "7", "NOQUOTA": "true", "o": "uid=7,gid=8"}}
	p.Unchanged("{name: v, options: ['o=noquota,gid=8,timeout=5,uid=7']}")
	p.Fails("{name: v, options: ['o=gid=8,uid=7']}", "options changed")
}

func TestMounts(t *testing.T) {
	p := newPodman(t, "5.8.2")
	const mounted = "{name: v, state: mounted, options: [type=tmpfs]}"
	p.Fails("{name: v, state: unmounted}", "does not exist")
	if result := p.Changes(mounted); !slices.Equal(result.Strings("actions"), []string{"created v", "mounted v"}) || result.Get("mount_point").Str != p.Host.Path("/data") {
		t.Error(result.Raw)
	}
	if result := p.Unchanged("{name: v, state: mounted, label: {a: b}}"); !strings.Contains(result.Get("warnings.0").Str, "not applied: label.") {
		t.Error(result.Raw)
	}
	p.volumes["v"].MountCount = 3
	p.Host.Answer("podman ps", "web\n")
	if p.Changes("{name: v, state: unmounted}"); p.volumes["v"].MountCount != 1 {
		t.Errorf("%d mounts are left for one running container", p.volumes["v"].MountCount)
	}
	p.volumes["v"].MountCount = 0
	p.Changes(mounted)
}

func TestAnOlderPodman(t *testing.T) {
	p := newPodman(t, "4.2.0")
	p.Fails("{name: v, driver: image}", "`driver`", "needs Podman 4.3 or later, but this host has 4.2.0")
	if result := newPodman(t, "4.3.0").Check("{name: v, driver: image}"); !result.Changed() {
		t.Error(result.Raw)
	}
	p.Fails("{name: v, options: [type=tmpfs, o=size=1m, nonsense=1]}", "needs Podman 4.8")
	p.Host.Answer("podman volume create --help", "  -l, --label strings   Set metadata")
	if got := p.Check("{name: v, label: {a: 'x,y'}}").Get("podman_actions.0").Str; got != `podman volume create v --label "a=x,y"` {
		t.Error(got)
	}
}

func TestAVolumeThatCannotBeMadeAgainGetsItsOldSettings(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Changes("{name: v, label: {v: old}}")
	p.Host.Fail("podman volume create v --label v=new", 125, "no space left")
	p.Host.Script("podman volume create v --driver local", func(c host.Command) host.Output {
		c.Argv = slices.Delete(c.Argv, 4, 6)
		return p.create(c)
	})
	if result := p.Fails("{name: v, label: {v: new}}", "back with its old settings"); result.Changed() {
		t.Error(result.Raw)
	}
	p.Host.Write("/data/file", "precious")
	if result := p.Fails("{name: v, label: {v: new}, recreate: true}", "its data and its containers are gone"); !result.Changed() {
		t.Error(result.Raw)
	}
	p.Unchanged("{name: v, label: {v: old}}")
}

func TestANewVolumeWhoseMountFailsIsAChange(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Host.Fail("podman volume mount", 125, "no such device")
	if result := p.Fails("{name: v, state: mounted}", "no such device"); !result.Changed() {
		t.Error(result.Raw)
	}
}
