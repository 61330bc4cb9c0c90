package docker

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"

	"gopack/internal/host"
)

// The default registry has one name in image names, and another in config.json.
const (
	hubDomain = "docker.io"
	hubKey    = "https://index." + hubDomain + "/v1/"
)

// clientConfig is the part of config.json that `docker login` writes.
type clientConfig struct {
	Auths       map[string]registry.AuthConfig
	CredsStore  string
	CredHelpers map[string]string
}

// registryAuth returns the header that logs the daemon in to a registry as this user, or "".
func (c *Client) registryAuth(domain string) (string, error) {
	path := filepath.Join(cmp.Or(c.host.Getenv("DOCKER_CONFIG"), c.host.ExpandPath("~/.docker")), "config.json")
	config, err := readClientConfig(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the registry credentials in %s: %w", path, err)
	}
	server := domain
	if domain == hubDomain {
		server = hubKey
	}
	var login registry.AuthConfig
	if helper := cmp.Or(config.CredHelpers[server], config.CredHelpers[domain], config.CredsStore); helper != "" {
		// A locked or missing store must not prevent the pull of a public image.
		if login, err = c.askHelper(helper, server); err != nil {
			c.Warn("Pulling without the credentials of docker-credential-%s: %v", helper, err)
		}
	}
	if login == (registry.AuthConfig{}) {
		if login, err = config.stored(server); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	if login == (registry.AuthConfig{}) {
		return "", nil
	}
	login.ServerAddress = server
	return authconfig.Encode(login)
}

func readClientConfig(path string) (config clientConfig, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return config, nil
	}
	if err != nil {
		return config, err
	}
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &config) != nil {
		// The decoder's own error may quote the file.
		return config, errors.New("it is not valid JSON in UTF-8; repair it, or run docker login again")
	}
	return config, nil
}

func (c clientConfig) stored(server string) (login registry.AuthConfig, err error) {
	for _, key := range slices.Sorted(maps.Keys(c.Auths)) {
		if key == server || hostOf(key) == hostOf(server) && login == (registry.AuthConfig{}) {
			login = c.Auths[key]
		}
	}
	if login.Auth != "" {
		decoded, err := base64.StdEncoding.DecodeString(login.Auth)
		user, password, found := strings.Cut(string(decoded), ":")
		if err != nil || !found {
			return login, fmt.Errorf("the entry for %s is not USER:PASSWORD in base64; run docker login again", server)
		}
		login.Username, login.Password, login.Auth = user, password, ""
	}
	return login, nil
}

func hostOf(server string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), "/")
	if name == "index."+hubDomain {
		return hubDomain
	}
	return name
}

func (c *Client) askHelper(helper, server string) (registry.AuthConfig, error) {
	output, err := c.host.Run(host.Command{
		Argv: []string{"docker-credential-" + helper, "get"}, Stdin: strings.NewReader(server), Timeout: time.Minute,
	})
	if err != nil {
		if strings.Contains(output.Stdout, "credentials not found") {
			err = nil
		}
		return registry.AuthConfig{}, err
	}
	var answer struct{ Username, Secret string }
	if json.Unmarshal([]byte(output.Stdout), &answer) != nil {
		return registry.AuthConfig{}, errors.New("its answer is not JSON")
	}
	if answer.Username == "<token>" {
		return registry.AuthConfig{IdentityToken: answer.Secret}, nil
	}
	return registry.AuthConfig{Username: answer.Username, Password: answer.Secret}, nil
}
