package podman

import (
	"slices"
	"strings"
	"testing"

	"gopack/internal/module"
)

var quadletKindsByModule = map[*module.Module]func() quadletKind{
	Container: containerQuadlet, Pod: podQuadlet, Network: networkQuadlet, Volume: volumeQuadlet, Image: imageQuadlet,
}

func renderFor(t *testing.T, release quadletRelease, m *module.Module, task string) (*quadletText, string, error) {
	t.Helper()
	if m == Container {
		task = "image: i, " + task
	}
	kind := quadletKindsByModule[m]()
	q := quadletTextFor(t, m, "{name: c, "+task+"}")
	q.filename, q.generator = "c."+kind.name, func() quadletRelease { return release }
	text, _, err := q.render(kind)
	if err == nil {
		err = q.checkFlags()
	}
	return q, text, err
}

func TestEveryKeyThatWeWriteHasARelease(t *testing.T) {
	for _, kindOf := range quadletKindsByModule {
		kind := kindOf()
		for _, row := range kind.rows {
			if since := kind.since(row.key); row.key != "" && (since == 0 || since == newestQuadlet) {
				t.Errorf("%s: the release of %s is not known", kind.name, row.key)
			}
		}
	}
}

func TestAKeyIsUsedFromItsReleaseOn(t *testing.T) {
	for _, c := range []struct {
		m            *module.Module
		task         string
		last, first  quadletRelease
		flag, keyful string
	}{
		{Container, "healthcheck: a b", 404, 405, `PodmanArgs=--health-cmd "a b"`, "HealthCmd=a b"},
		{Container, "secrets: [s]", 404, 405, "PodmanArgs=--secret s", "Secret=s"},
		{Container, "rootfs: true", 404, 405, "Image=i\nPodmanArgs=--rootfs", "Rootfs=i"},
		{Container, "workdir: /w", 405, 406, "PodmanArgs=--workdir /w", "WorkingDir=/w"},
		{Container, "pids_limit: 0", 406, 407, "PodmanArgs=--pids-limit 0", "PidsLimit=0"},
		{Container, "read_only_tmpfs: false", 407, 408, "PodmanArgs=--read-only-tmpfs=false", "ReadOnlyTmpfs=false"},
		{Container, "log_level: info", 407, 408, "PodmanArgs=--log-level info", "GlobalArgs=--log-level info"},
		{Container, `user: "www:5"`, 407, 408, "Image=i\nPodmanArgs=--user www:5", "Group=5\nImage=i\nUser=www"},
		{Container, "ulimit: [a=1, b=2]", 409, 500, "PodmanArgs=--ulimit a=1\nPodmanArgs=--ulimit b=2", "Ulimit=a=1\nUlimit=b=2"},
		{Container, "sdnotify: healthy", 409, 500, "PodmanArgs=--sdnotify healthy", "Notify=healthy"},
		{Container, "stop_timeout: 0", 409, 500, "PodmanArgs=--stop-timeout 0", "StopTimeout=0"},
		{Container, "group_add: [g]", 500, 501, "PodmanArgs=--group-add g", "GroupAdd=g"},
		{Container, "log_opt: {tag: t}", 501, 502, "PodmanArgs=--log-opt tag=t", "LogOpt=tag=t"},
		{Container, "etc_hosts: {h: a}", 502, 503, "PodmanArgs=--add-host h:a", "AddHost=h:a"},
		{Network, "macvlan: e", 508, 600, "PodmanArgs=--macvlan e", "PodmanArgs=--driver macvlan --opt parent=e"},
		{Network, "opt: {isolate: false}", 508, 600, "Options=isolate=False", "Options=isolate=false"},
		{Volume, "driver: local", 407, 408, "PodmanArgs=--driver local", "Driver=local"},
		{Network, "name: systemd-c, dns: [a]", 406, 407, "[Network]\nPodmanArgs=--dns a", "NetworkName=systemd-c\nDNS=a"},
	} {
		for release, want := range map[quadletRelease]string{c.last: c.flag, c.first: c.keyful} {
			if _, text, err := renderFor(t, release, c.m, c.task); err != nil || !strings.Contains(text, want+"\n") {
				t.Errorf("%s on %s: want %q in %q (%v)", c.task, release, want, text, err)
			}
		}
	}
}

func TestWhatAnOldQuadletCannotBeToldIsRefused(t *testing.T) {
	for _, c := range []struct {
		m           *module.Module
		task        string
		last, first quadletRelease
	}{
		{Pod, "", 409, 500},
		{Image, "", 407, 408},
		{Network, "", 406, 407},
		{Volume, "", 406, 407},
		{Volume, "name: systemd-c, options: [a=b]", 405, 406},
		{Container, "pod: p.pod", 409, 500},
		{Container, "image: i.image", 407, 408},
		{Container, "image: i.build", 501, 502},
		{Container, "sdnotify: healthy", 406, 407},
		{Container, "retry: 3", 409, 500},
		{Container, "etc_hosts: {h: host-gateway}", 406, 407},
		{Network, "opt: {vrf: v}", 407, 408},
	} {
		if _, _, err := renderFor(t, c.last, c.m, c.task); err == nil || !strings.Contains(err.Error(), "needs Podman "+c.first.String()) {
			t.Errorf("%s {%s} on %s: %v", c.m.Name, c.task, c.last, err)
		}
		if _, _, err := renderFor(t, c.first, c.m, c.task); err != nil {
			t.Errorf("%s {%s} on %s: %v", c.m.Name, c.task, c.first, err)
		}
	}
}

const quadletHead = "[Container]\nContainerName=c\nImage=i\n"

func TestQuadletOptionsStandWhereTheyHaveAnEffect(t *testing.T) {
	const service = "\n[Service]\nRestart=always\n"
	for options, want := range map[string]string{
		`[AutoUpdate=local]`:                             "AutoUpdate=local\n" + service,
		`[TimeoutStartSec=9, Mask=/a]`:                   "Mask=/a\n" + service + "TimeoutStartSec=9\n",
		`["Mask=/a\n[Install]\nWantedBy=x"]`:             "Mask=/a\n" + service + "\n[Install]\nWantedBy=x\n",
		`["[Install]", WantedBy=x, Mask=/a]`:             "Mask=/a\n" + service + "\n[Install]\nWantedBy=x\n",
		`['PodmanArgs=-a \', -b, 'ExecStop=a \', Pod=b]`: "PodmanArgs=-a \\\n-b\n" + service + "ExecStop=a \\\nPod=b\n",
		`[Environment=A=1]`:                              service + "Environment=A=1\n",
		`["[Container]", Environment=A=1]`:               service + "\n[Container]\nEnvironment=A=1\n",
		`["[Service]", User=u, Restart=no]`:              "\n[Service]\nUser=u\nRestart=no\n",
		`["[X-Mine]", Label=a]`:                          service + "\n[X-Mine]\nLabel=a\n",
	} {
		q, text, err := renderFor(t, newestQuadlet, Container, "restart_policy: always, quadlet_options: "+options)
		if err != nil || text != quadletHead+want || (len(q.warnings) > 0) != (options == "[Environment=A=1]") {
			t.Errorf("%s: want %q, got %q (%v, %v)", options, quadletHead+want, text, err, q.warnings)
		}
	}
}

func TestWhichQuadletFilesAreKept(t *testing.T) {
	const install = `quadlet_options: ["[Install]", WantedBy=x]`
	for _, c := range []struct {
		release    quadletRelease
		task, tail string
		kept       bool
		departures []string
	}{
		{newestQuadlet, "stop_timeout: 1", "PodmanArgs=--stop-timeout 1\n", true, nil},
		{newestQuadlet, "stop_timeout: 2", "PodmanArgs=--stop-timeout 1\n", false, nil},
		{408, "stop_timeout: 1", "StopTimeout=1\n", false, nil},
		{408, "ulimit: [a, b]", "Ulimit=a\nUlimit=b\n", true, []string{"ulimit"}},
		{408, "restart_policy: always, quadlet_options: [Mask=/a]", "[Service]\nRestart=always\nMask=/a\n", true, []string{"quadlet_options"}},
		{408, `restart_policy: "on-failure:3"`, "[Service]\nRestart=on-failure:3\n", true, []string{"restart_policy"}},
		{408, install, "WantedBy=x\n\n[Install]\n", true, []string{"quadlet_options"}},
		{408, install + ", quadlet_state: started", "WantedBy=x\n\n[Install]\n", false, nil},
		{408, install, "[Unit]\nWantedBy=x\n", false, nil},
	} {
		q, _, _ := renderFor(t, c.release, Container, c.task)
		found, kept := q.adopt(&quadletFile{before: quadletHead + c.tail})
		if kept != c.kept || !slices.Equal(found.departures, c.departures) {
			t.Errorf("%s on %s with %q: kept is %t, with %v", c.task, c.release, c.tail, kept, found.departures)
		}
	}
}

func TestOnlyWhatQuadletHeedsCounts(t *testing.T) {
	const text = "[A]\nK=a \\\nb\nL=c\n[B]\nM=d\n"
	for other, same := range map[string]bool{
		"# x\r\n[A] \r\nK=a \\\r\n  b\t\r\n\r\n; y\nL=c  \r\r\n\n[B]\nM=d": true,
		"[A]\nK=a \\\n\nb\nL=c\n[B]\nM=d\n":                                false,
		"[A]\nK=a \\\nb\n[B]\nL=c\nM=d\n":                                  false,
		"[A]\nL=c\nK=a \\\nb\n[B]\nM=d\n":                                  false,
	} {
		if readQuadlet(text).equal(readQuadlet(other)) != same {
			t.Errorf("%q: the same should be %t", other, same)
		}
	}
}
