package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
)

const defaultURL = "unix:" + lxd.PackageSocket

// withServerOptions adds the options with which a module finds its server.
func withServerOptions(own ...option.Option) option.Table {
	return append(own,
		option.Option{Name: "remote", Doc: "The server, by its name in the files of lxc or incus. The same as `REMOTE:` before a name."},
		engineOption,
		option.Option{Name: "url", Default: defaultURL,
			Doc: "The server, by address: `https://host:port`, `host`, `host:port` or `unix:PATH`. " +
				"With neither this nor a remote, it is the local socket: `$LXD_SOCKET`, the one in `$LXD_DIR`, the snap's or the package's. " +
				"For Incus it is `$INCUS_SOCKET`, the one in `$INCUS_DIR`, or the package's."},
		option.Option{Name: "snap_url", Default: "unix:" + lxd.SnapSocket, Doc: "Where the snap's socket is. It is the local socket if it exists."},
		option.Option{Name: "server_cert",
			Doc: "The server's certificate, as a path or as PEM text. Unset, the one that a remote has pinned for the address is used, or else the system's authorities."},
		option.Option{Name: "client_cert", Aliases: []string{"cert_file"}, Type: option.Path, Doc: "The client's certificate. Defaults to `client.crt` in `config_dir`."},
		option.Option{Name: "client_key", Aliases: []string{"key_file"}, Type: option.Path, Doc: "The client's key. Defaults to `client.key` in `config_dir`."},
		option.Option{Name: "trust_password", Secret: true, Doc: "Enrols the client's certificate first, if the server does not trust it yet."},
		configDirOption,
	)
}

func targetOption(doc string) option.Option { return option.Option{Name: "target", Doc: doc} }

var projectOption = option.Option{Name: "project", Doc: "The project to work in. Defaults to the remote's, or else `default`."}

var configDirOption = option.Option{Name: "config_dir", Type: option.Path,
	Doc: "The folder of the client's files. For LXD it defaults to `$LXD_CONF`, else `~/snap/lxd/common/config` where lxc is the snap, " +
		"else `~/.config/lxc`. For Incus it defaults to `$INCUS_CONF`, else `~/.config/incus`."}

var engineOption = option.Option{Name: "engine", Default: string(lxd.Auto), Choices: []string{string(lxd.Auto), string(lxd.LXD), string(lxd.Incus)},
	Doc: "Whose local socket and whose `config_dir` to use. `auto` takes the engine that is there, and LXD when both are. " +
		"It finds a named remote in the folder of either."}

var logsReturn = module.Return{Name: "logs", Type: option.List, When: "Ansible runs with -vvvv", Doc: "The requests made to LXD, without their bodies."}

// serverOptions says where a task's server is, and how to sign in to it.
type serverOptions struct {
	Engine                            lxd.Engine
	Remote, URL, SnapURL, ConfigDir   string
	ServerCert, ClientCert, ClientKey string
	TrustPassword                     string
}

// connect sets the task's name and client. It enrols the client first if that is needed and there is a trust password.
func (t *task) connect(o *serverOptions) error {
	endpoint, err := t.findServer(o)
	if err != nil {
		return err
	}
	if t.client, err = endpoint.Connect(t.Host); err != nil {
		return err
	}
	t.logRequests()
	if t.client.Trusted() {
		return t.checkTarget()
	}
	if o.TrustPassword == "" {
		return t.client.RequireTrust()
	}
	if t.Check {
		t.Warn("LXD does not trust this client yet, so check mode cannot look at the %s.", t.kind)
	}
	_, err = t.Converge(converge.Resource{Plan: func() (*converge.Change, error) {
		enrol := func() error { return t.client.Enrol(lxd.Credential{Password: o.TrustPassword}) }
		return &converge.Change{Steps: []converge.Step{{Do: enrol}}}, nil
	}})
	if err != nil || t.Check {
		return err
	}
	return t.checkTarget()
}

// checkTarget refuses a member that the server lacks. Its answer for one would look like that for a missing object.
func (t *task) checkTarget() error {
	if t.target == "" {
		return nil
	}
	if !t.client.Info.Environment.ServerClustered {
		return fmt.Errorf("target names the cluster member %s, but the server at %s is in no cluster", t.target, t.client.Address)
	}
	if _, _, err := t.client.ClusterMembers().Get(t.target); err != nil {
		return fmt.Errorf("cannot find the cluster member %s at %s: %w", t.target, t.client.Address, err)
	}
	return nil
}

// findServer returns the task's server, and sets the task's name without the remote.
func (t *task) findServer(o *serverOptions) (endpoint lxd.Endpoint, err error) {
	target := lxd.Target{
		Engine: o.Engine, Remote: strings.TrimSuffix(o.Remote, ":"), Project: t.project, ConfigDir: o.ConfigDir,
		ServerCert: o.ServerCert, ClientCert: o.ClientCert, ClientKey: o.ClientKey,
	}
	if !lxd.IsPEM(o.ServerCert) {
		target.ServerCert = t.Host.ExpandPath(o.ServerCert)
	}
	if o.URL != defaultURL {
		target.URL = o.URL
	}
	if t.fullName != nil {
		take := target.TakeName
		if t.slashes {
			take = target.TakeRemote
		}
		if t.name, err = take(*t.fullName); err != nil {
			return endpoint, err
		}
	}
	if t.AsPeer {
		takePeerDefaults(t.Host, &target)
	}
	if endpoint, err = target.Resolve(t.Host); err == nil && endpoint.Address == "unix://" {
		snapSocket, _ := lxd.SocketPath(o.SnapURL)
		endpoint.Address += endpoint.Engine.LocalSocket(t.Host, snapSocket)
	}
	return endpoint, err
}

// takePeerDefaults follows the Python modules. To them a URL with no port means 443,
// and the client's certificate is in ~/.config/lxc even where lxc is the snap.
func takePeerDefaults(h *host.Host, target *lxd.Target) {
	parsed, err := url.Parse(target.URL)
	if err != nil || parsed.Scheme != "https" {
		return
	}
	if parsed.Port() == "" {
		target.URL = "https://" + parsed.Host + ":443"
	}
	home, _ := h.Home()
	certificate, key := lxd.IdentityPaths(home + "/.config/lxc")
	if _, err := os.Stat(certificate); !errors.Is(err, fs.ErrNotExist) && target.Engine != lxd.Incus && cmp.Or(target.ConfigDir, h.Getenv("LXD_CONF")) == "" {
		target.ClientCert, target.ClientKey = cmp.Or(target.ClientCert, certificate), cmp.Or(target.ClientKey, key)
	}
}

func (t *task) logRequests() {
	if verbosity, _ := t.Settings.Get("verbosity").(int64); verbosity < 4 {
		return
	}
	var logs []map[string]any
	t.client.Trace = func(method, path string, err error) {
		entry := map[string]any{"type": "sent request", "request": map[string]string{"method": method, "url": path}}
		if err != nil {
			entry["error"] = err.Error()
		}
		logs = append(logs, entry)
		t.Result["logs"] = logs
	}
}
