package podman

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

func quadletTextFor(t *testing.T, m *module.Module, task string) *quadletText {
	t.Helper()
	raw, err := value.FromYAML([]byte(task))
	if err != nil {
		t.Fatal(err)
	}
	args, err := new(option.Parser).Parse(m.Options, m.Rules, raw.(*value.Dict))
	if err != nil {
		t.Fatal(err)
	}
	return &quadletText{args: args, dir: t.TempDir(), filename: "c.container"}
}

func TestEveryOptionReachesTheQuadletFile(t *testing.T) {
	// These steer the module, or act on what exists, and describe nothing.
	steering := strings.Fields(`state executable recreate force generate_systemd delete_depend delete_time delete_volumes detach
		force_restart force_delete image_strict restart_time stop_time healthy_wait_timeout settle_time`)
	samples := map[option.Type]string{option.Bool: "true", option.Int: "7", option.List: "[x]", option.Dict: "{k: v}"}
	special := map[string]string{
		"log_opt": "{tag: t}", "opt": "{mtu: 9}", "net_config": "[{subnet: s, gateway: g}]",
		"gateway": "g, subnet: s", "ip_range": "r, subnet: s", "name": "other", "image": "other",
	}
	for m, kind := range map[*module.Module]quadletKind{Container: containerQuadlet(), Pod: podQuadlet(), Network: networkQuadlet(), Volume: volumeQuadlet()} {
		base := "name: c"
		if m == Container {
			base += ", image: i"
		}
		plain, _, _ := quadletTextFor(t, m, "{"+base+"}").render(kind)
		for _, row := range m.Options {
			if slices.Contains(steering, row.Name) || strings.HasPrefix(row.Name, "quadlet_") {
				continue
			}
			candidates := slices.Concat([]string{special[row.Name]}, row.Choices, []string{samples[row.Kind()], "x"})
			sample := candidates[slices.IndexFunc(candidates, func(text string) bool { return text != "" })]
			text, _, err := quadletTextFor(t, m, "{"+base+", "+row.Name+": "+sample+"}").render(kind)
			if err != nil || text == plain {
				t.Errorf("%s: %s does not reach the file (%v)", m.Name, row.Name, err)
			}
		}
	}
}

func TestQuadletLines(t *testing.T) {
	for task, want := range map[string]string{
		`volume: ["%h/a:/100%done", "", "${DIR}/$x:/b"]`: "Volume=%h/a:/100%%done\nVolume=${DIR}/$$x:/b\n",
		`env: {A: "%h $B"}`:                     "Environment='A=%%h $$B'\n",
		`hostname: "a\nImage=other"`:            `PodmanArgs=--hostname "a\nImage=other"`,
		`healthcheck: 'sh -c "x"'`:              `PodmanArgs=--health-cmd "sh -c \"x\""`,
		`command: [a, "", ";"]`:                 "Exec=a ${GOPACK_EMPTY} ;${GOPACK_EMPTY}\n",
		`cmd_args: ["--cpus 2", "--env=A=b c"]`: "PodmanArgs=--cpus 2\nPodmanArgs=\"--env=A=b c\"\n",
		`pod: p`:                                "PodmanArgs=--pod p\n",
		`restart_policy: "on-failure:3"`:        "\n\n[Service]\nRestart=on-failure\nStartLimitBurst=3\n",
		`restart_policy: always, quadlet_options: ["[Service]", A]`: "[Service]\nA\n\n[Service]\nRestart=always\n",
	} {
		text, _, err := quadletTextFor(t, Container, "{name: c, image: i, "+task+"}").render(containerQuadlet())
		if err != nil || !strings.Contains(text, want) {
			t.Errorf("%s: want %q in %q (%v)", task, want, text, err)
		}
	}
	for _, task := range []string{`env: {A: "\0"}`, `command: "sh -c 'x"`, `command: {a: b}`, `restart_policy: "no\nUser=x"`} {
		if _, _, err := quadletTextFor(t, Container, "{name: c, image: i, "+task+"}").render(containerQuadlet()); err == nil {
			t.Errorf("%s was accepted", task)
		}
	}
}

func TestAQuadletWordReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a %h${}\"'\\\n\t;#é\u0085\u00a0"))).Draw(t, "word")
		read := quadletWord(expandNothing.protect(word))
		if strings.HasPrefix(read, `"`) {
			// systemd's escapes are those of Go, as far as we use them.
			var err error
			if read, err = strconv.Unquote(read); err != nil {
				t.Fatal(err)
			}
		} else if read == "" || !isBareWord(read) {
			t.Fatalf("%q would be split or dropped", read)
		}
		read = strings.NewReplacer("%%", "%", "$$", "$", quadletNothing, "", "%", "<specifier>", "$", "<variable>").Replace(read)
		if diff := cmp.Diff(word, read); diff != "" {
			t.Fatal(diff)
		}
	})
}
