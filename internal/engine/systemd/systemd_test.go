package systemd

import (
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/google/go-cmp/cmp"
)

func same(t *testing.T, want, got any) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestFullName(t *testing.T) {
	for name, want := range map[string]string{
		"web": "web.service", "php8.2-fpm": "php8.2-fpm.service", "a.timer": "a.timer", "getty@tty1": "getty@tty1.service",
		"a b": `a\x20b.service`, "/var/my-data": `var-my\x2ddata.mount`, "/dev/sda": "dev-sda.device",
		"": "", "web*": "", strings.Repeat("x", 250): "",
	} {
		got, err := FullName(name)
		same(t, want, got)
		same(t, want == "", err != nil)
	}
}

func TestObjectPath(t *testing.T) {
	same(t, managerPath+"/unit/_33proxy_2da_40b_2eservice", ObjectPath("3proxy-a@b.service"))
}

func TestServiceOf(t *testing.T) {
	for file, want := range map[string]string{
		"a.socket": "a.socket", "a.container": "a.service", "a.pod": "a-pod.service",
		"a@.container": "a@.service", "a@b.volume": "a-volume@b.service",
	} {
		same(t, want, ServiceOf(file, "[Unit]\nServiceName=other"))
	}
	same(t, "b.service", ServiceOf("a.pod", "[Pod]\nServiceName = b"))
}

func TestAssignmentsReadFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"[Install]\nWantedBy=a b",
		"\ufeff[Install]\r\nWantedBy = a\r\n  WantedBy=b\r\n",
		"[Install]\nWantedBy=a \\\n# note\n b\n",
		"[Install]\nWantedBy=c\nWantedBy=\nWantedBy=a b\n;WantedBy=d\n[X-Fleet]\nWantedBy=e",
		"stray\n[Service]\nExecStart=x \\\n[Install]\nWantedBy=c\n[Install]\nWantedBy=a b \\",
	} {
		same(t, []string{"a", "b"}, Assignments(text, "Install", "WantedBy"))
	}
}

func TestShow(t *testing.T) {
	for microseconds, want := range map[uint64]string{
		0: "0", 100_000: "100ms", 1500: "1.500ms", 90_000_000: "1min 30s", 1_834_401_229: "30min 34.401229s",
	} {
		same(t, want, show("RestartUSec", microseconds))
	}
	same(t, "0-2 7-8 10", show("CPUAffinity", []byte{0b10000111, 0b101}))
	same(t, `a "b \$c"`, show("Environment", []string{"a", "b $c"}))
}

func TestHistory(t *testing.T) {
	for story, want := range map[string][2]bool{
		"active end":        {true, false},
		"active end failed": {true, true},
		"active deactivating inactive active end": {true, false},
		"active end activating active":            {true, true},
		"active end reloading active":             {true, false},
		"activating inactive end":                 {false, false},
	} {
		j := &job{Manager: &Manager{events: &eventLog{}}, verb: Restart, unit: "u.service", path: "/job/1"}
		for word := range strings.FieldsSeq(story) {
			e := event{path: ObjectPath(j.unit), changed: properties{"ActiveState": dbus.MakeVariant(word)}}
			if word == "end" {
				e = event{path: j.path, result: "done"}
			}
			j.events.events = append(j.events.events, e)
		}
		if cameUp, wentDown := j.history(); want != [2]bool{cameUp, wentDown} {
			t.Errorf("%s: cameUp %v, wentDown %v", story, cameUp, wentDown)
		}
	}
}
