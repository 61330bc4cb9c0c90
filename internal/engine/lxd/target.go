package lxd

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"gopack/internal/host"
)

// Target is how a task or an inventory names a server. With nothing set, it is the local socket.
type Target struct {
	Engine     Engine `json:"engine"`
	Remote     string `json:"remote"`
	URL        string `json:"url"`
	Project    string `json:"project"`
	ConfigDir  string `json:"config_dir"`
	ServerCert string `json:"server_cert"`
	ClientCert string `json:"client_cert"`
	ClientKey  string `json:"client_key"`
}

// ErrBadName reports a name that no instance, profile or project can have.
var ErrBadName = errors.New("not a valid name: use NAME or REMOTE:NAME, with no slash")

// TakeRemote moves the remote out of a name such as hostb:debian/13 into the target, and returns the rest.
func (t *Target) TakeRemote(name string) (string, error) {
	remote, rest, found := strings.Cut(name, ":")
	if !found {
		return name, nil
	}
	if t.Remote != "" && t.Remote != remote {
		return "", fmt.Errorf("%s names the remote %q, but remote is set to %q: give one of them", name, remote, t.Remote)
	}
	t.Remote = remote
	return rest, nil
}

// TakeName is TakeRemote for a name that must pass CheckName.
func (t *Target) TakeName(name string) (string, error) {
	rest, err := t.TakeRemote(name)
	if err != nil {
		return "", err
	}
	return rest, CheckName(rest)
}

// CheckName refuses a name that would stand for something else in a request's path.
func CheckName(name string) error {
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return fmt.Errorf("%q is %w", name, ErrBadName)
	}
	return nil
}

// Resolve looks the target up in the files of lxc or incus.
func (t Target) Resolve(h *host.Host) (endpoint Endpoint, err error) {
	endpoint = Endpoint{Address: "unix://", Project: t.Project, Engine: t.Engine}
	if t.Remote != "" && t.URL != "" {
		return endpoint, fmt.Errorf("both the remote %q and a url are given: name the server once", t.Remote)
	}
	if t.URL != "" {
		if endpoint.Address, err = ParseAddress(t.URL); err != nil {
			return endpoint, err
		}
	}
	if t.Remote == "" && endpoint.IsSocket() {
		return endpoint, nil
	}
	config, err := t.Engine.FindConfig(h, t.ConfigDir, func(config *Config) bool {
		return len(t.remotesIn(config, endpoint.Address)) > 0
	})
	if err != nil {
		return endpoint, err
	}
	endpoint.ConfigDir = config.Dir
	if t.Remote != "" {
		remote, err := config.Remote(t.Remote)
		if err != nil {
			return endpoint, err
		}
		if remote.ServesOnlyImages() {
			return endpoint, fmt.Errorf("the remote %q only serves images", t.Remote)
		}
		endpoint.Address, endpoint.Project = remote.Addresses()[0], cmp.Or(t.Project, remote.Project)
		if endpoint.IsSocket() {
			if !remote.Builtin && config.Engine == Incus && t.Engine != LXD {
				endpoint.Engine = AutoIncus
			}
			return endpoint, nil
		}
		if err := remote.RequireTLS(t.Remote); err != nil {
			return endpoint, err
		}
	}
	if endpoint.Pins, err = t.pins(config, endpoint.Address); err != nil {
		return endpoint, err
	}
	certificate, key := config.IdentityPaths(t.Remote)
	endpoint.Identity, err = LoadIdentity(cmp.Or(t.ClientCert, certificate), cmp.Or(t.ClientKey, key))
	if errors.Is(err, fs.ErrNotExist) && t.ClientCert == "" {
		err = fmt.Errorf("%w; gopack.core.lxd_remote makes one and enrols it", err)
	}
	return endpoint, err
}

// remotesIn returns the names under which the settings know the target: its remote, or else all that have the address.
func (t Target) remotesIn(config *Config, address string) []string {
	return slices.DeleteFunc(config.names(), func(name string) bool {
		return name != t.Remote && (t.Remote != "" || !config.Remotes[name].HasAddress(address))
	})
}

// pins returns server_cert, or else the remote's pin, or else the pins of all remotes that have this address.
func (t Target) pins(config *Config, address string) (pins []*x509.Certificate, err error) {
	if t.ServerCert != "" {
		pin, err := ReadCertificate(t.ServerCert)
		return []*x509.Certificate{pin}, err
	}
	for _, name := range t.remotesIn(config, address) {
		if pin, err := config.Pin(name); err != nil {
			return nil, err
		} else if pin != nil {
			pins = append(pins, pin)
		}
	}
	return pins, nil
}
