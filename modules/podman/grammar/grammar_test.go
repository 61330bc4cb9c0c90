package grammar

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopack/internal/python/shellwords"
)

func parseLine(t testing.TB, line string) *Command {
	t.Helper()
	words, _ := shellwords.Split(line)
	command, err := Parse(words)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return command
}

// The lab test keeps the files in testdata equal to what each Podman's --help says.
func TestKnowsEveryFlagOfHelp(t *testing.T) {
	files, _ := filepath.Glob("testdata/help-*.txt")
	if len(files) < 2 {
		t.Fatalf("want the flags of two versions, have %v", files)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			fields := strings.Split(strings.TrimSpace(line), ",")
			command, name, short, takes := fields[0], fields[1], fields[2], fields[3]
			flags := flagsOf(command == "pod create")
			if command == "global" {
				flags = leadingFlags()
			}
			if !slices.ContainsFunc(flags, func(f flag) bool {
				return f.name == name && f.short == short && (f.kind == toggle) == (takes == "nothing")
			}) {
				t.Errorf("%s: the grammar lacks %s", file, line)
			}
		}
	}
}

func TestSameMeaning(t *testing.T) {
	for _, pair := range [][2]string{
		{"-dit -eA=1 -p8090:80", "--env A=1 --publish=0.0.0.0:8090:80/tcp --tty=True --interactive"},
		{"--shm-size 1g", "--shm-size=1024m"},
		{"--shm-size 65536k --stop-timeout 10 --restart no --tty=false --http-proxy --umask 22", ""},
		{"--health-interval 90s --health-cmd true", `--healthcheck-interval 1m30s --healthcheck-command '["CMD-SHELL","true"]'`},
		{"-e A=1 -e B=2 -e A=3", "-e B=2 -e A=3"},
		{"--cap-add net_admin,CAP_SYS_TIME", "--cap-add SYS_TIME --cap-add NET_ADMIN"},
		{"-p 80-81:90-91", "-p 81:91,80:90"},
		{"-p [::1]:80:80", "-p [0::1]:80:80/tcp"},
		{"-v /a/:/b:Z,ro -v v:/c:rw", "-v v:/c/ -v /a:/b:ro,Z"},
		{"--mount type=bind,src=/a,dst=/b,readonly", "--mount target=/b,source=/a,type=bind,ro=true"},
		{"--net a,b", "--network b --network a"},
		{"--network lan:ip=10.0.0.2,alias=x", "--network lan:alias=x,ip=10.0.0.2"},
		{"--stop-signal SIGKILL --cpus 1.50", "--stop-signal 9 --cpus 1.5"},
		{"--entrypoint /bin/sh", `--entrypoint '["/bin/sh"]'`},
		{"--secret s", "--secret source=s,type=mount,target=s,mode=0444"},
		{"--ulimit nofile=10 --cpuset-cpus 0-2", "--ulimit nofile=10:10 --cpuset-cpus 2,0,1"},
		{"--pull always -q --replace --log-level debug --name x --authfile /a", ""},
	} {
		a, b := parseLine(t, "podman run "+pair[0]+" image"), parseLine(t, "/bin/podman --root /r container create "+pair[1]+" image")
		if differing := Differing(a, b); len(differing) > 0 {
			t.Errorf("%q and %q differ in %v", pair[0], pair[1], differing)
		}
	}
}

func TestOtherMeaning(t *testing.T) {
	for _, pair := range [][2]string{
		{"-e A=abc", "-e A=ABC"},
		{"-e A", "-e A="},
		{"-e A=1 -e A=2", "-e A=2 -e A=1"},
		{"--dns 10.0.0.1,10.0.0.2", "--dns 10.0.0.2,10.0.0.1"},
		{"--network test:alias=testing", "--network test:alias=other"},
		{"--network pasta:-t,1,-u,2", "--network pasta:-t,2,-u,1"},
		{"-v /a:/b:z", "-v /a:/b:Z"},
		{"-v a:/b", "-v ./a:/b"},
		{"-p 80", "-p 80:80"},
		{"-p 80:80 -p 81:81", "-p 80:81 -p 81:80"},
		{"--entrypoint ''", ""},
		{`--entrypoint '["a","b"]'`, `--entrypoint '["b","a"]'`},
		{"--mount type=image,src=a,dst=/b", "--mount type=image,src=a,dst=/b,rw=true"},
		{"--runtime crun", ""},
	} {
		if differing := Differing(parseLine(t, "podman run "+pair[0]+" image"), parseLine(t, "podman run "+pair[1]+" image")); len(differing) != 1 {
			t.Errorf("%q and %q differ in %v, want one flag", pair[0], pair[1], differing)
		}
	}
}

func TestWhereTheFlagsEnd(t *testing.T) {
	command := parseLine(t, "podman -c far run -e --tty -c 2 -- image -p 80 --rm")
	if command.Image != "image" || !slices.Equal(command.Args, []string{"-p", "80", "--rm"}) ||
		!slices.Equal(command.Settings(), []string{"cpu-shares", "env"}) || command.Subcommand != 3 {
		t.Errorf("got %+v", command)
	}
	if pod := parseLine(t, "podman pod create p -p 80"); !pod.Pod || pod.Last("name") != "p" || pod.Last("publish") != "80" {
		t.Errorf("got %+v", pod)
	}
}

func TestRefusals(t *testing.T) {
	if _, err := Parse(strings.Fields("/usr/bin/podman --log-level=info system service")); !errors.Is(err, ErrOtherCommand) {
		t.Errorf("the API service: got %v", err)
	}
	for _, line := range []string{"", "podman run", "podman run --novel image", "podman run --tty=maybe image", "podman pod run x", "podman pod create a b"} {
		if command, err := Parse(strings.Fields(line)); err == nil {
			t.Errorf("%q: got %+v, want an error", line, command)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("run\x00-dit\x00-p[::1]:80-82:90-92/udp\x00--mount=type=bind,\"src=/a,b\"\x00image\x00-x")
	f.Add("pod\x00create\x00--share=+pid\x00-v\x00a:/b:ro\x00--network\x00a:ip=1.2.3.4\x00p")
	f.Add("create\x00--health-cmd=[]\x00--entrypoint=[]\x00--secret=,\x00--device=/:\x00--cpuset-cpus=3-1\x00i")
	f.Fuzz(func(t *testing.T, line string) {
		argv := append([]string{"podman"}, strings.Split(line, "\x00")...)
		command, err := Parse(argv)
		if err != nil {
			return
		}
		// Spelt out again in long forms, it must mean the same.
		again := []string{"podman", "container", "create"}
		if command.Pod {
			again[1] = "pod"
		}
		for _, f := range flagsOf(command.Pod) {
			for _, text := range command.Values[f.name] {
				if f.commas && strings.ContainsAny(text, "\",\r\n") {
					return // only CSV's own quoting could spell it
				}
				again = append(again, "--"+f.name+"="+text)
			}
		}
		if !command.Pod {
			again = slices.Concat(again, []string{"--", command.Image}, command.Args)
		}
		respelt, err := Parse(again)
		if err != nil {
			t.Fatalf("%q: %v", again, err)
		}
		if differing := Differing(command, respelt); len(differing) > 0 || respelt.Image != command.Image || !slices.Equal(respelt.Args, command.Args) {
			t.Fatalf("%q and %q differ in %v", argv, again, differing)
		}
	})
}
