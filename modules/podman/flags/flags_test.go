package flags

import (
	"strings"
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/option"
	"gopack/internal/value"
)

func TestWords(t *testing.T) {
	table := Table{
		Text("restart_policy", "restart=", ""), Text("systemd", "systemd", ""), Int("retry tries", "retry", ""), Path("authfile", "authfile", ""),
		Bool("init", "init", ""), Bool("tty", "tty=", ""), List("dns", "dns", "").CommaSeparated(), List("env_file", "env-file", "").OfPaths(),
		Dict("tmpfs", "tmpfs", ":", ""), Dict("log_opt", "log-opt", "=", "").WithKeys(option.Table{{Name: "max_size"}, {Name: "tag"}}),
	}
	for task, want := range map[string]string{
		"restart_policy: false, systemd: true": "--restart=no --systemd true",
		"tries: 2, authfile: /a, init: true":   "--retry 2 --authfile /a --init",
		"init: false, tty: false":              "--tty=False",
		"dns: [a, '', b], env_file: [/a, /b]":  "--dns a,b --env-file /a --env-file /b",
		"tmpfs: {/a: '', /b: size=1m}":         "--tmpfs /a --tmpfs /b:size=1m",
		"log_opt: {max_size: 1m}":              "--log-opt max-size=1m",
	} {
		given, err := value.FromYAML([]byte("{" + task + "}"))
		if err != nil {
			t.Fatal(err)
		}
		args, err := (&option.Parser{Host: hosttest.New(t).Host}).Parse(table.Options(), nil, given.(*value.Dict))
		if got := strings.Join(table.Words(args), " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v", task, got, err)
		}
	}
}
