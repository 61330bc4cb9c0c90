package podman

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// AuthFiles lists where Podman may keep logins, the likeliest first. given is optional, and is what --authfile says.
func (c *Client) AuthFiles(given string) []string {
	h := c.Host
	if path := cmp.Or(given, h.Getenv("REGISTRY_AUTH_FILE")); path != "" {
		return []string{path}
	}
	if dir := h.Getenv("DOCKER_CONFIG"); dir != "" {
		return []string{filepath.Join(dir, "config.json")}
	}
	runtime := h.Getenv("XDG_RUNTIME_DIR")
	if dir, exists := h.RuntimeDir(); exists && h.UID != 0 {
		runtime = dir
	}
	switch {
	case runtime != "":
		return []string{filepath.Join(runtime, "containers/auth.json")}
	case h.UID == 0:
		return []string{h.Path("/run/containers/0/auth.json")}
	}
	// With no session, each version of Podman makes up a runtime folder of its own.
	var paths []string
	for _, pattern := range []string{"storage-run-%d", "podman-run-%d", "containers-user-%d"} {
		paths = append(paths, filepath.Join(h.TempDir(), fmt.Sprintf(pattern, h.UID), "containers/auth.json"))
	}
	return append(paths, h.ExpandPath("~/rundir/containers/auth.json"))
}

// StoredLogins returns the encoded credentials in the files, by registry.
func StoredLogins(paths []string) map[string]string {
	logins := map[string]string{}
	for _, path := range paths {
		// If a file cannot be read, Podman itself will say why.
		content, _ := os.ReadFile(path)
		for registry, entry := range gjson.GetBytes(content, "auths").Map() {
			logins[LoginKey(registry)] = cmp.Or(logins[LoginKey(registry)], entry.Get("auth").Str)
		}
	}
	return logins
}

// LoginKey spells a registry as Podman stores it. Of a URL, only the host counts.
func LoginKey(registry string) string {
	if _, address, hasScheme := strings.Cut(registry, "://"); hasScheme {
		registry, _, _ = strings.Cut(address, "/")
	}
	return registry
}

// EncodeLogin returns credentials as an auth file holds them.
func EncodeLogin(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}

// AuthFileContent returns an auth file that gives one login to each of the registries.
func AuthFileContent(username, password string, registries ...string) []byte {
	auths := map[string]any{}
	for _, registry := range registries {
		auths[registry] = map[string]string{"auth": EncodeLogin(username, password)}
	}
	// Maps of text always encode.
	content, _ := json.Marshal(map[string]any{"auths": auths})
	return content
}

// SearchedRegistries returns the registries in which Podman looks for a short name.
func (c *Client) SearchedRegistries() ([]string, error) {
	info, err := List[struct{ Registries struct{ Search []string } }](c, "info", "--format", "json")
	if len(info) == 0 {
		return nil, err
	}
	return info[0].Registries.Search, nil
}
