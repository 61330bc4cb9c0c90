package container

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"gopack/internal/engine/podman"
	"gopack/modules/podman/common"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/workload"
)

func secretNamesOf(command *grammar.Command) (names []string) {
	for _, text := range command.Values["secret"] {
		names = append(names, grammar.ParseSecret(text).Source)
	}
	return names
}

// secretVariables names the environment variables that hold secrets.
func secretVariables(command *grammar.Command) (names []string) {
	for _, text := range command.Values["secret"] {
		if use := grammar.ParseSecret(text); use.AsEnv {
			names = append(names, use.Target)
		}
	}
	return names
}

// replacedSecrets names the secrets whose data is not what the container got.
// Podman copies a file when it makes the container, and reads a variable each time that it starts it.
func replacedSecrets(client *podman.Client, command *grammar.Command, seen observation) (names []string) {
	for _, text := range command.Values["secret"] {
		use := grammar.ParseSecret(text)
		i := slices.IndexFunc(seen.secrets, func(secret *podman.Secret) bool { return secret.Spec.Name == use.Source || secret.ID == use.Source })
		if i < 0 {
			continue
		}
		secret, since := seen.secrets[i], seen.container.Created
		if use.AsEnv {
			since = seen.container.State.StartedAt
		}
		if !secret.UpdatedAt.After(since) || use.AsEnv && !seen.container.IsUp() {
			continue
		}
		got, known := copyOfSecret(seen.container, use, secret.Spec.Name)
		if data, err := client.SecretData(secret); !known || err != nil || !bytes.Equal(data, got) {
			names = append(names, use.Source)
		}
	}
	return names
}

// copyOfSecret returns the container's own copy of a secret, if we may read it.
func copyOfSecret(container *podman.Container, use grammar.Secret, name string) ([]byte, bool) {
	if !use.AsEnv {
		data, err := os.ReadFile(filepath.Join(container.StaticDir, "secrets", name))
		return data, err == nil
	}
	var spec struct{ Process struct{ Env []string } }
	if content, err := os.ReadFile(container.OCIConfigPath); err != nil || json.Unmarshal(content, &spec) != nil {
		return nil, false
	}
	text, found := workload.EntriesByKey(spec.Process.Env)[use.Target]
	return []byte(text), found
}

// facts returns the container's description for the result.
func (t *task) facts() json.RawMessage {
	if t.container == nil {
		return common.Facts(nil)
	}
	return workload.ContainerFacts(t.call, t.container.Raw)
}
