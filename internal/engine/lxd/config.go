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

const imagesAddress = "https://images.lxd.canonical.com"

func builtinRemotes() map[string]Remote {
	images := func(address string) Remote {
		return Remote{Addr: address, Protocol: SimpleStreams, Public: true}
	}
	return map[string]Remote{
		Local:                  {Addr: "unix://"},
		"images":               images(imagesAddress),
		"ubuntu":               images("https://cloud-images.ubuntu.com/releases"),
		"ubuntu-daily":         images("https://cloud-images.ubuntu.com/daily"),
		"ubuntu-minimal":       images("https://cloud-images.ubuntu.com/minimal/releases"),
		"ubuntu-minimal-daily": images("https://cloud-images.ubuntu.com/minimal/daily"),
	}
}

// Config is lxc's folder of settings.
type Config struct {
	Dir       string
	Default   string
	Remotes   map[string]Remote
	text      []byte
	globalDir string
}

// ConfigDir returns the folder that lxc would use, unless dir names one.
func ConfigDir(h *host.Host, dir string) (string, error) {
	if dir = cmp.Or(dir, h.Getenv("LXD_CONF")); dir != "" {
		return dir, nil
	}
	home, err := h.Home()
	if err != nil {
		return "", fmt.Errorf("cannot find lxc's settings: %w; set LXD_CONF", err)
	}
	plain, snap := filepath.Join(home, ".config/lxc"), filepath.Join(home, "snap/lxd/common/config")
	lxc, _ := h.Find("lxc")
	switch {
	case strings.HasSuffix(lxc, "/snap/bin/lxc"):
		return snap, nil
	case lxc != "" && lxc != "/usr/sbin/lxc": // On Ubuntu, /usr/sbin/lxc is a script that runs the snap.
		return plain, nil
	case fileattr.Exists(h.Path("/snap/bin/lxc")), fileattr.Exists(snap) && !fileattr.Exists(plain):
		return snap, nil
	}
	return plain, nil
}

// LoadConfig reads the settings in the folder that ConfigDir chooses. The built-in remotes exist even if the folder does not.
func LoadConfig(h *host.Host, dir string) (*Config, error) {
	dir, err := ConfigDir(h, dir)
	if err != nil {
		return nil, err
	}
	own, text, err := readSettings(filepath.Join(dir, "config.yml"))
	if err != nil {
		return nil, err
	}
	globalDir := cmp.Or(h.Getenv("LXD_GLOBAL_CONF"), h.Path("/etc/lxd"))
	global, _, err := readSettings(filepath.Join(globalDir, "config.yml"))
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	config := &Config{Dir: dir, Default: cmp.Or(own.Default, Local), Remotes: map[string]Remote{}, text: text, globalDir: globalDir}
	for name, remote := range global.Remotes {
		remote.Global = true
		config.Remotes[name] = remote
	}
	maps.Copy(config.Remotes, own.Remotes)
	for name, builtin := range builtinRemotes() {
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
		return read, nil, fmt.Errorf("cannot read lxc's settings: %w", err)
	}
	document, err := parseDocument(text)
	if err == nil {
		err = document.root().Decode(&read)
	}
	if err != nil {
		return read, nil, fmt.Errorf("%s is not a valid lxc configuration; correct it or move it away: %w", path, err)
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

// Remote returns the named remote.
func (c *Config) Remote(name string) (Remote, error) {
	remote, known := c.Remotes[name]
	if !known {
		return remote, fmt.Errorf("there is no LXD remote named %q in %s (it has %s); add it with gopack.core.lxd_remote",
			name, c.Path(), strings.Join(c.names(), ", "))
	}
	if remote.Addr == "" {
		return remote, fmt.Errorf("the LXD remote %q in %s has no addr", name, c.Path())
	}
	return remote, nil
}

func (c *Config) names() []string { return slices.Sorted(maps.Keys(c.Remotes)) }
