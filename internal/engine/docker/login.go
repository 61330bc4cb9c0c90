package docker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/host"
)

// DefaultRegistry is the name of the default registry in config.json.
const DefaultRegistry = hubKey

// ConfigPath returns the running user's config.json.
func ConfigPath(h *host.Host) string {
	return filepath.Join(cmp.Or(h.Getenv("DOCKER_CONFIG"), h.ExpandPath("~/.docker")), "config.json")
}

// StoredLogin is what a config.json, or the helper that it names, holds for one registry.
type StoredLogin struct {
	// Helper is the NAME of docker-credential-NAME. It is empty if logins are kept in the file.
	Helper             string
	Username, Password string
	Exists             bool
}

// StoredLogin looks up a registry by the exact name that it was stored under.
func (c *Client) StoredLogin(path, server string) (stored StoredLogin, err error) {
	config, err := readClientConfig(path)
	if err != nil {
		return stored, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if stored.Helper = cmp.Or(config.CredHelpers[server], config.CredHelpers[hostOf(server)], config.CredsStore); stored.Helper != "" {
		login, err := c.askHelper(stored.Helper, server)
		stored.Username, stored.Password, stored.Exists = login.Username, login.Password, login.Username != "" || login.IdentityToken != ""
		return stored, err
	}
	if _, stored.Exists = config.Auths[server]; stored.Exists {
		// A damaged entry is replaced.
		login, _ := config.stored(server)
		stored.Username, stored.Password = login.Username, login.Password
	}
	return stored, nil
}

// CheckLogin has the daemon log in to a registry, and returns its answer. Nothing is stored.
func (c *Client) CheckLogin(server, username, password string) (gjson.Result, error) {
	return c.post("/auth", map[string]string{"username": username, "password": password, "serveraddress": server})
}

// StoreInHelper gives a login to a credential helper.
func (c *Client) StoreInHelper(helper, server, username, password string) error {
	// A map of text always encodes.
	login, _ := json.Marshal(map[string]string{"ServerURL": server, "Username": username, "Secret": password})
	return c.tellHelper(helper, "store", string(login))
}

// EraseFromHelper makes a credential helper forget a registry.
func (c *Client) EraseFromHelper(helper, server string) error {
	return c.tellHelper(helper, "erase", server)
}

func (c *Client) tellHelper(helper, verb, input string) error {
	_, err := c.host.Run(host.Command{Argv: []string{"docker-credential-" + helper, verb}, Stdin: strings.NewReader(input), Timeout: time.Minute, Changes: true})
	return err
}

// ProxyVariables returns the proxies that the user's config.json sets for this daemon, as a container gets them.
func (c *Client) ProxyVariables() map[string]string {
	// A missing file sets none.
	content, _ := os.ReadFile(ConfigPath(c.host))
	byDaemon := gjson.GetBytes(bytes.TrimPrefix(content, []byte("\ufeff")), "proxies").Map()
	proxies, found := byDaemon[c.settings.DockerHost]
	if !found {
		proxies = byDaemon["default"]
	}
	variables := map[string]string{}
	for _, kind := range []string{"http", "https", "ftp", "no"} {
		if proxy := proxies.Get(kind + "Proxy").Str; proxy != "" {
			variables[kind+"_proxy"], variables[strings.ToUpper(kind)+"_PROXY"] = proxy, proxy
		}
	}
	return variables
}
