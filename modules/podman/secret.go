package podman

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
)

// Secret is podman_secret.
var Secret = &module.Module{
	Name: "podman_secret", Peers: []string{"containers.podman.podman_secret"}, Group: "podman",
	Summary: "Manage a Podman secret",
	Description: []string{
		"Creates, replaces or removes a secret. The data go to Podman on its standard input, and the same bytes are no change.",
		"Containers keep the data that they were created with. `podman_container` sees that a secret was replaced.",
	},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The secret's name."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the secret exists."},
		{Name: "data", Secret: true, Doc: "The secret's data."},
		{Name: "path", Type: option.Path, Doc: "A file on the host that holds the data."},
		{Name: "env", Doc: "The name of an environment variable that holds the data."},
		{Name: "labels", Type: option.Dict, Doc: "The secret's labels."},
		{Name: "driver", Doc: "The driver that stores the data. Podman's default is `file`."},
		{Name: "driver_opts", Type: option.Dict, Doc: "The driver's options."},
		{Name: "skip_existing", Type: option.Bool, Default: false, Doc: "Leave a secret that exists as it is."},
		{Name: "force", Type: option.Bool, Default: false,
			Doc: "Replace a secret whose data cannot be read back to compare, as with drivers other than `file` before Podman 4.7."},
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `podman_version`. The data are never shown."},
		executableOption,
	},
	Rules: []option.Rule{option.Exclusive("path", "env", "data")},
	Examples: `- name: Store the database's password
  gopack.core.podman_secret:
    name: db-password
    data: "{{ db_password }}"
`,
	Returns: resourceReturns,
	Plan:    planResource("secret", planSecret),
}

func planSecret(t *resourceTask) (*module.Plan, error) {
	if err := t.reportVersion(); err != nil {
		return nil, err
	}
	old, err := t.find("Spec.Name", "ID")
	if err != nil {
		return nil, err
	}
	remove := []string{"secret", "rm", t.name}
	if strings.HasPrefix(t.name, "-") {
		// We make no such secret, but Podman can.
		remove = slices.Insert(remove, 2, "--")
	}
	switch absent := t.Args.String("state") == "absent"; {
	case absent && old.Exists():
		t.note("deleted %s", t.name)
		return t.steps(t.stateDiff("present", "absent"), func() error { return nil }, remove), nil
	case absent, old.Exists() && t.Args.Bool("skip_existing"):
		return &module.Plan{}, nil
	}
	data, err := wantedSecretData(t.Args)
	if err != nil {
		return nil, err
	}
	create := secretCreateArgs(t.name, t.Args.String("driver"), textsOfDict(t.Args.Dict("driver_opts")), textsOfDict(t.Args.Dict("labels")))
	store := func(args []string, data []byte) error {
		_, err := t.podman.changeWith(invocation{args: args, stdin: bytes.NewReader(data)})
		return err
	}
	if !old.Exists() {
		t.note("created %s", t.name)
		t.podman.record(create...)
		return &module.Plan{Changed: true, Diffs: t.stateDiff("absent", "present"), Apply: func() error { return store(create, data) }}, nil
	}

	oldData, unreadable := readSecretData(t.podman, old)
	if unreadable != nil && !t.Args.Bool("force") {
		return nil, fmt.Errorf("%w; set `force: true` to replace it on every run, or `skip_existing: true` to keep it", unreadable)
	}
	differences := secretDifferences(t, old)
	if !bytes.Equal(oldData, data) {
		differences.Add("data", "<secret>", "<different-secret>")
	}
	if len(differences) == 0 {
		return &module.Plan{}, nil
	}
	t.note("recreated %s", t.name)
	plan := t.steps(differences.Diffs("secret "+t.name), func() error {
		err := store(create, data)
		if err == nil {
			return nil
		}
		spec := old.Get("Spec")
		restore := secretCreateArgs(t.name, spec.Get("Driver.Name").Str, textsOfObject(spec.Get("Driver.Options")), textsOfObject(spec.Get("Labels")))
		if unreadable != nil || store(restore, oldData) != nil {
			t.Result["changed"] = true
			return fmt.Errorf("cannot replace secret %s, and the old one could not be put back: %w", t.name, err)
		}
		return fmt.Errorf("cannot replace secret %s, so it has its old data: %w", t.name, err)
	}, remove)
	t.podman.record(create...)
	return plan, nil
}

func wantedSecretData(args option.Args) (data []byte, err error) {
	const podmanLimit = 512000
	switch {
	case args.Has("data"):
		data = []byte(args.String("data"))
	case args.Has("env"):
		text, set := os.LookupEnv(args.String("env"))
		if !set {
			return nil, fmt.Errorf("the environment variable %s, which `env` names, is not set", args.String("env"))
		}
		data = []byte(text)
	case args.Has("path"):
		file, err := os.Open(args.String("path"))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(file, podmanLimit))
			_ = file.Close()
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the secret's data: %w", err)
		}
	default:
		return nil, errors.New("state is present but any of the following are missing: path, env, data")
	}
	if len(data) == 0 || len(data) >= podmanLimit {
		return nil, fmt.Errorf("the secret's data must not be empty, and must be under %d bytes", podmanLimit)
	}
	return data, nil
}

func secretCreateArgs(name, driver string, options, labels map[string]string) []string {
	argv := []string{"secret", "create"}
	if driver != "" {
		argv = append(argv, "--driver", driver)
	}
	for _, pair := range sortedPairs(options) {
		// Podman reads the flag as CSV once it holds a second equals sign, and else strips quotes off its ends.
		if strings.Count(pair, "=") > 1 || strings.HasSuffix(pair, `"`) {
			field := `"` + strings.ReplaceAll(pair, `"`, `""`) + `"`
			pair = field + "," + field
		}
		argv = append(argv, "--driver-opts", pair)
	}
	return slices.Concat(argv, eachWithFlag("--label", sortedPairs(labels)...), []string{name, "-"})
}

func secretDifferences(t *resourceTask, old gjson.Result) (differences replace.Differences) {
	if before, after := old.Get("Spec.Driver.Name").Str, t.Args.String("driver"); after != "" && before != after {
		differences.Add("driver", before, after)
	}
	compare := func(name, path string, onlyGiven bool) {
		before, after := textsOfObject(old.Get(path)), textsOfDict(t.Args.Dict(name))
		maps.DeleteFunc(before, func(key, _ string) bool {
			_, given := after[key]
			return onlyGiven && !given
		})
		if !maps.Equal(before, after) {
			differences.Add(name, before, after)
		}
	}
	// Podman adds driver options of its own, from containers.conf.
	compare("driver_opts", "Spec.Driver.Options", true)
	compare("labels", "Spec.Labels", t.AsPeer)
	return differences
}

// readSecretData returns an inspected secret's bytes. The file driver's store is read first:
// Podman before 4.7 cannot show a secret, and later ones show bytes that are not UTF-8 wrongly.
func readSecretData(podman *engine, secret gjson.Result) ([]byte, error) {
	id, driver := secret.Get("ID").Str, secret.Get("Spec.Driver")
	if driver.Get("Name").Str == "file" {
		var store map[string][]byte
		encoded, err := os.ReadFile(filepath.Join(driver.Get("Options.path").Str, "secretsdata.json"))
		if err == nil && json.Unmarshal(encoded, &store) == nil && store[id] != nil {
			return store[id], nil
		}
	}
	show := []string{"secret", "inspect", "--showsecret", id}
	text, err := podman.query(show...)
	if err != nil {
		err = podman.explain(err, show)
		return nil, fmt.Errorf("cannot read the data of secret %s: %w", secret.Get("Spec.Name").Str, err)
	}
	return []byte(gjson.Get(text, "0.SecretData").Str), nil
}
