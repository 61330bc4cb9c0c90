package podman

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	thehost "gopack/internal/host"

	"github.com/tidwall/gjson"
)

// authFiles lists where Podman may keep logins, the likeliest first.
func authFiles(given string) []string {
	if path := cmp.Or(given, os.Getenv("REGISTRY_AUTH_FILE")); path != "" {
		return []string{path}
	}
	if dir := os.Getenv("DOCKER_CONFIG"); dir != "" {
		return []string{filepath.Join(dir, "config.json")}
	}
	uid, runtime := os.Geteuid(), os.Getenv("XDG_RUNTIME_DIR")
	if dir, exists := thehost.TODO().RuntimeDir(); exists && uid != 0 {
		runtime = dir
	}
	switch {
	case runtime != "":
		return []string{filepath.Join(runtime, "containers/auth.json")}
	case uid == 0:
		return []string{"/run/containers/0/auth.json"}
	}
	// With no session, each version of Podman makes up a runtime folder of its own.
	var paths []string
	for _, pattern := range []string{"storage-run-%d", "podman-run-%d", "containers-user-%d"} {
		paths = append(paths, filepath.Join(os.TempDir(), fmt.Sprintf(pattern, uid), "containers/auth.json"))
	}
	return append(paths, thehost.TODO().ExpandPath("~/rundir/containers/auth.json"))
}

// storedLogins returns the encoded credentials in the files, by registry.
func storedLogins(paths []string) map[string]string {
	logins := map[string]string{}
	for _, path := range paths {
		// Podman says what is wrong with a file that cannot be read.
		content, _ := os.ReadFile(path)
		for registry, entry := range gjson.GetBytes(content, "auths").Map() {
			logins[loginKey(registry)] = cmp.Or(logins[loginKey(registry)], entry.Get("auth").Str)
		}
	}
	return logins
}

// loginKey spells a registry as Podman stores it. With a scheme, only the host counts.
func loginKey(registry string) string {
	if _, address, hasScheme := strings.Cut(registry, "://"); hasScheme {
		registry, _, _ = strings.Cut(address, "/")
	}
	return registry
}

func encodeLogin(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}

// authFileContent is an auth file that gives one login to each of the registries.
func authFileContent(username, password string, registries ...string) []byte {
	auths := map[string]any{}
	for _, registry := range registries {
		auths[registry] = map[string]string{"auth": encodeLogin(username, password)}
	}
	// Maps of text always encode.
	content, _ := json.Marshal(map[string]any{"auths": auths})
	return content
}

// namelessFile holds content in a file that has no name, so that not even a kill leaves it behind.
func namelessFile(content []byte) (*os.File, error) {
	dir, exists := thehost.TODO().RuntimeDir()
	if !exists {
		dir = ""
	}
	file, err := os.CreateTemp(dir, "gopack-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = file.WriteAt(content, 0)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
