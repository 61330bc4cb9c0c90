package grammar

import (
	goflag "flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless the command line gives another seed.
	_ = goflag.Set("rapid.seed", "1")
	_ = goflag.Set("rapid.checks", "300")
	os.Exit(m.Run())
}

// setting is a flag with its long and short names, and the ways to spell its nth value.
type setting struct {
	names  []string
	values func(n int) []string
}

func formats(patterns ...string) func(int) []string {
	return func(n int) (spellings []string) {
		for _, pattern := range patterns {
			spellings = append(spellings, fmt.Sprintf(pattern, n))
		}
		return spellings
	}
}

func settings() []setting {
	return []setting{
		{[]string{"--env", "-e"}, formats("A=x %d")},
		{[]string{"--env", "-e"}, formats("B=--tty,%d")},
		{[]string{"--label", "-l"}, formats("l%d", "l%d=")},
		{[]string{"--publish", "-p"}, formats("%d:80", "0.0.0.0:%d:80/tcp")},
		{[]string{"--publish", "-p"}, formats("%d:53/udp", ":%d:53/udp")},
		{[]string{"--volume", "-v"}, formats("/a%d:/b:z,U", "/a%d/:/b/:U,rw,z")},
		{[]string{"--mount"}, formats("type=bind,src=/%d,dst=/m,ro", "readonly=true,target=/m,source=/%d,type=bind")},
		{[]string{"--network", "--net"}, formats("lan:alias=a%d,ip=10.0.0.2", "lan:ip=10.0.0.2,alias=a%d")},
		{[]string{"--cpu-shares", "-c"}, formats("%d", "%#x")},
		{[]string{"--hostname", "-h"}, formats("-h%d")},
		{[]string{"--cap-add"}, formats("cap_x%d", "X%d")},
		{[]string{"--memory", "-m"}, func(n int) []string {
			return []string{fmt.Sprint(n, "g"), fmt.Sprint(n*1024, "MB"), fmt.Sprint(int64(n) << 30)}
		}},
		{[]string{"--health-interval", "--healthcheck-interval"}, func(n int) []string { return []string{fmt.Sprint(n, "m"), fmt.Sprint(n*60, "s")} }},
	}
}

// spell writes one of the many command lines that give each setting the value numbered in numbers, or none for 0.
func spell(t *rapid.T, numbers []int) *Command {
	pick := func(choices ...[]string) []string { return rapid.SampledFrom(choices).Draw(t, "spelling") }
	groups := [][]string{
		pick([]string{"-it"}, []string{"-dti"}, []string{"--tty=1", "-i"}),
		pick(nil, []string{"--stop-timeout", "10"}, []string{"--privileged=false"}, []string{"--pull=never", "-q"}),
	}
	for i, s := range settings() {
		if numbers[i] == 0 {
			continue
		}
		name, text := rapid.SampledFrom(s.names).Draw(t, "name"), rapid.SampledFrom(s.values(numbers[i])).Draw(t, "value")
		forms := [][]string{{name, text}, {name + "=" + text}}
		if len(name) == 2 {
			forms = append(forms, []string{name + text}, []string{"-d" + name[1:], text})
		}
		groups = append(groups, pick(forms...))
	}
	argv := slices.Concat(
		pick([]string{"podman", "run"}, []string{"podman", "--log-level", "info", "container", "create"}),
		slices.Concat(rapid.Permutation(groups).Draw(t, "order")...),
		pick([]string{"image"}, []string{"--", "image"}), []string{"-e", "C=1"})
	command, err := Parse(argv)
	if err != nil || command.Image != "image" || len(command.Args) != 2 {
		t.Fatalf("%q: got %+v, %v", argv, command, err)
	}
	return command
}

func drawNumbers(t *rapid.T) []int {
	return rapid.SliceOfN(rapid.IntRange(0, 999), len(settings()), len(settings())).Draw(t, "numbers")
}

func TestRespellingNeverMakesADifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := drawNumbers(t)
		if differing := Differing(spell(t, numbers), spell(t, numbers)); len(differing) > 0 {
			t.Fatalf("differs in %v", differing)
		}
	})
}

func TestChangingAValueAlwaysDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := drawNumbers(t)
		others, i := slices.Clone(numbers), rapid.IntRange(0, len(numbers)-1).Draw(t, "setting")
		others[i] = (numbers[i] + rapid.IntRange(1, 999).Draw(t, "step")) % 1000
		if differing, want := Differing(spell(t, numbers), spell(t, others)), settings()[i].names[0][2:]; !slices.Equal(differing, []string{want}) {
			t.Fatalf("differs in %v, want %s", differing, want)
		}
	})
}
