package workload

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/modules/podman/grammar"
)

// ContainerFacts returns a container's description for a result. It masks the secrets that
// Podman 4 shows among the variables, and the passwords in the command that made the container.
func ContainerFacts(call *module.Call, description json.RawMessage) json.RawMessage {
	var command []string
	for _, word := range gjson.GetBytes(description, "Config.CreateCommand").Array() {
		command = append(command, word.Str)
	}
	for _, password := range podman.PasswordsIn(command) {
		call.Hide(password)
	}
	shown := description
	for _, text := range podman.FlagValues(command, "--secret") {
		use := grammar.ParseSecret(text)
		masked, _ := json.Marshal(use.Target + "=" + module.Masked)
		// gjson gives each entry as Podman spelt it, so that it can be found in the text.
		for _, entry := range gjson.GetBytes(description, "Config.Env").Array() {
			if use.AsEnv && strings.HasPrefix(entry.Str, use.Target+"=") {
				shown = bytes.ReplaceAll(shown, []byte(entry.Raw), masked)
			}
		}
	}
	return shown
}
