package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// Local is the built-in remote for this machine's socket.
const Local = "local"

// SimpleStreams is the protocol of plain image servers.
const SimpleStreams = "simplestreams"

// Remote is one entry of config.yml.
type Remote struct {
	Addr     string `yaml:"addr"`
	AuthType string `yaml:"auth_type"`
	Project  string `yaml:"project"`
	Protocol string `yaml:"protocol"`
	Public   bool   `yaml:"public"`
	// LastWorking is the one of several addresses that incus reached last.
	LastWorking string `yaml:"last_working_address"`
	// Builtin remotes come with lxc, and Global ones from the machine-wide file.
	Builtin bool `yaml:"-"`
	Global  bool `yaml:"-"`
}

// ServesOnlyImages reports whether the remote is an image server, which has no instances and enrols no clients.
func (r Remote) ServesOnlyImages() bool { return r.Public || r.Protocol == SimpleStreams }

// RequireTLS fails for a remote that signs in some other way, such as OIDC.
func (r Remote) RequireTLS(name string) error {
	if cmp.Or(r.AuthType, "tls") != "tls" {
		return fmt.Errorf("the remote %q signs in with %s, and gopack only has TLS certificates", name, r.AuthType)
	}
	return nil
}

// Addresses returns the remote's addresses, the best one first. incus stores all those of a token, with commas between them.
func (r Remote) Addresses() []string {
	addresses := strings.Split(r.Addr, ",")
	if i := slices.Index(addresses, r.LastWorking); i > 0 {
		addresses[0], addresses[i] = addresses[i], addresses[0]
	}
	return addresses
}

// HasAddress reports whether the address is one of the remote's, however it is spelled.
func (r Remote) HasAddress(address string) bool {
	return slices.ContainsFunc(r.Addresses(), func(own string) bool { return SameAddress(own, address) })
}

// SharedProtocol returns the protocol, with "lxd" for the one that LXD and Incus share under two names.
func SharedProtocol(protocol string) string {
	if protocol == "" || protocol == string(Incus) {
		return string(LXD)
	}
	return protocol
}

func imageServer(address string) Remote {
	return Remote{Addr: address, Protocol: SimpleStreams, Public: true}
}

func builtinRemotes(engine Engine) map[string]Remote {
	if engine == Incus {
		return map[string]Remote{Local: {Addr: "unix://"}}
	}
	return map[string]Remote{
		Local:                  {Addr: "unix://"},
		"images":               imageServer(engine.ImagesAddress()),
		"ubuntu":               imageServer("https://cloud-images.ubuntu.com/releases"),
		"ubuntu-daily":         imageServer("https://cloud-images.ubuntu.com/daily"),
		"ubuntu-minimal":       imageServer("https://cloud-images.ubuntu.com/minimal/releases"),
		"ubuntu-minimal-daily": imageServer("https://cloud-images.ubuntu.com/minimal/daily"),
	}
}

// Config is the folder of settings of lxc or of incus.
type Config struct {
	// Engine is LXD or Incus.
	Engine    Engine
	Dir       string
	Default   string
	Remotes   map[string]Remote
	text      []byte
	globalDir string
}

// LoadConfig reads the settings in a folder. The built-in remotes exist even if the folder does not.
// Where the engine is left open, the folder's name and content say whose it is.
func LoadConfig(h *host.Host, engine Engine, dir string) (*Config, error) {
	own, text, err := readSettings(filepath.Join(dir, "config.yml"))
	if err != nil {
		return nil, err
	}
	if engine != LXD && engine != Incus {
		engine = LXD
		speaksIncus := func(remote Remote) bool { return remote.Protocol == string(Incus) }
		if filepath.Base(dir) == string(Incus) || slices.ContainsFunc(slices.Collect(maps.Values(own.Remotes)), speaksIncus) {
			engine = Incus
		}
	}
	globalDir := cmp.Or(engine.getenv(h, "GLOBAL_CONF"), h.Path("/etc/"+string(engine)))
	global, _, err := readSettings(filepath.Join(globalDir, "config.yml"))
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	config := &Config{Engine: engine, Dir: dir, Default: cmp.Or(own.Default, Local), Remotes: map[string]Remote{}, text: text, globalDir: globalDir}
	for name, remote := range global.Remotes {
		remote.Global = true
		config.Remotes[name] = remote
	}
	if engine == Incus && text == nil { // To incus, this is an ordinary remote that a new file starts with.
		config.Remotes["images"] = imageServer(engine.ImagesAddress())
	}
	maps.Copy(config.Remotes, own.Remotes)
	for name, builtin := range builtinRemotes(engine) {
		stored, isStored := config.Remotes[name]
		if name == "images" && isStored { // lxc 5.0 lets the file say where this one is.
			builtin = stored
		}
		builtin.Builtin, builtin.Project = true, stored.Project
		config.Remotes[name] = builtin
	}
	return config, nil
}

type settings struct {
	Default string            `yaml:"default-remote"`
	Remotes map[string]Remote `yaml:"remotes"`
}

func readSettings(path string) (read settings, text []byte, err error) {
	text, err = os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return read, nil, nil
	}
	if err != nil {
		return read, nil, fmt.Errorf("cannot read the client's settings: %w", err)
	}
	document, err := parseDocument(text)
	if err == nil {
		err = document.root().Decode(&read)
	}
	if err != nil {
		return read, nil, fmt.Errorf("%s is not a valid lxc or incus configuration; correct it or move it away: %w", path, err)
	}
	return read, text, nil
}

// Path returns the path of config.yml.
func (c *Config) Path() string { return filepath.Join(c.Dir, "config.yml") }

// PinPath returns the file that holds the certificate pinned for a remote.
func (c *Config) PinPath(name string) string {
	dir := c.Dir
	if c.Remotes[name].Global {
		dir = c.globalDir
	}
	return filepath.Join(dir, "servercerts", name+".crt")
}

// IdentityPaths returns the client's certificate and key for a remote. incus can keep a pair for each remote.
func (c *Config) IdentityPaths(name string) (certificate, key string) {
	own := filepath.Join(c.Dir, "clientcerts", name)
	if fileattr.Exists(own+".crt") && fileattr.Exists(own+".key") {
		return own + ".crt", own + ".key"
	}
	return IdentityPaths(c.Dir)
}

// Remote returns the named remote.
func (c *Config) Remote(name string) (Remote, error) {
	remote, known := c.Remotes[name]
	if !known {
		return remote, fmt.Errorf("there is no %s remote named %q in %s (it has %s); add it with gopack.core.lxd_remote",
			c.Engine.Product(), name, c.Path(), strings.Join(c.names(), ", "))
	}
	if remote.Addr == "" {
		return remote, fmt.Errorf("the remote %q in %s has no addr", name, c.Path())
	}
	return remote, nil
}

func (c *Config) names() []string { return slices.Sorted(maps.Keys(c.Remotes)) }
