package lxd

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// Engine says whose local socket and whose client settings to use. The empty Engine is Auto.
type Engine string

// Auto takes the engine that is there, and LXD when both are. AutoIncus takes Incus when both are.
const (
	Auto      Engine = "auto"
	AutoIncus Engine = "auto-incus"
	LXD       Engine = "lxd"
	Incus     Engine = "incus"
)

// The sockets of a packaged LXD and of the snap.
const (
	PackageSocket = "/var/lib/lxd/unix.socket"
	SnapSocket    = "/var/snap/lxd/common/lxd/unix.socket"
)

const incusSocket = "/var/lib/incus/unix.socket"

// Product returns the engine's name as it is written in a sentence.
func (e Engine) Product() string { return choose(e, "LXD", "Incus") }

// Program returns the name of the engine's own client.
func (e Engine) Program() string { return choose(e, "lxc", "incus") }

// ImagesAddress returns the address of the remote `images`. Each engine can only use the images on its own.
func (e Engine) ImagesAddress() string {
	return choose(e, "https://images.lxd.canonical.com", "https://images.linuxcontainers.org")
}

func choose[T any](e Engine, forLXD, forIncus T) T {
	if e == Incus {
		return forIncus
	}
	return forLXD
}

// getenv reads one of the engine's variables, such as LXD_DIR or INCUS_DIR.
func (e Engine) getenv(h *host.Host, name string) string {
	return h.Getenv(choose(e, "LXD_", "INCUS_") + name)
}

// candidates returns the engines that e allows, the preferred one first.
func (e Engine) candidates() []Engine {
	switch e {
	case LXD, Incus:
		return []Engine{e}
	case AutoIncus:
		return []Engine{Incus, LXD}
	default:
		return []Engine{LXD, Incus}
	}
}

// socket returns the socket that a variable names, or else one that exists, or else "".
func (e Engine) socket(h *host.Host, snapSocket string) string {
	if path := e.getenv(h, "SOCKET"); path != "" {
		return path
	}
	if dir := e.getenv(h, "DIR"); dir != "" {
		return filepath.Join(dir, "unix.socket")
	}
	for _, path := range choose(e, []string{snapSocket, PackageSocket}, []string{"/run/incus/unix.socket", incusSocket}) {
		if fileattr.Exists(h.Path(path)) {
			return h.Path(path)
		}
	}
	return ""
}

// LocalSocket returns the socket of the remote `local`.
func (e Engine) LocalSocket(h *host.Host, snapSocket string) string {
	for _, engine := range e.candidates() {
		if path := engine.socket(h, snapSocket); path != "" {
			return path
		}
	}
	return h.Path(choose(e.candidates()[0], PackageSocket, incusSocket))
}

// configDir returns the folder that the engine's own client would use.
func (e Engine) configDir(h *host.Host) (string, error) {
	if dir := e.getenv(h, "CONF"); dir != "" {
		return dir, nil
	}
	home, err := h.Home()
	if err != nil {
		return "", fmt.Errorf("cannot find %s's settings: %w; set config_dir", e.Program(), err)
	}
	if e == Incus {
		return filepath.Join(home, ".config/incus"), nil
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

// isThere reports whether the host has the engine's server, its client, or settings for it.
func (e Engine) isThere(h *host.Host) bool {
	dir, err := e.configDir(h)
	certificate, _ := IdentityPaths(dir)
	hasSettings := err == nil && (fileattr.Exists(filepath.Join(dir, "config.yml")) || fileattr.Exists(certificate))
	program, _ := h.Find(e.Program())
	// Ubuntu has the script /usr/sbin/lxc even where LXD is not installed.
	return hasSettings || e.getenv(h, "CONF") != "" || e.socket(h, SnapSocket) != "" || (program != "" && program != "/usr/sbin/lxc")
}

// FindConfig reads the client settings that a task means. dir is optional, and names their folder.
// Where the engine is left open, the first folder for which has is true is taken, or else that of the engine that is there.
func (e Engine) FindConfig(h *host.Host, dir string, has func(*Config) bool) (*Config, error) {
	engines := e.candidates()
	if dir != "" {
		return LoadConfig(h, e, dir)
	}
	if len(engines) > 1 && !engines[0].isThere(h) && engines[1].isThere(h) {
		slices.Reverse(engines)
	}
	var first *Config
	for _, engine := range engines {
		dir, err := engine.configDir(h)
		var config *Config
		if err == nil {
			config, err = LoadConfig(h, engine, dir)
		}
		if err != nil || has(config) {
			return config, err
		}
		first = cmp.Or(first, config)
	}
	return first, nil
}

// Knowing returns the test with which FindConfig looks for a remote.
func Knowing(name string) func(*Config) bool {
	return func(config *Config) bool {
		_, known := config.Remotes[name]
		return known
	}
}
