package lxd

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"

	thehost "gopack/internal/host"

	"gopack/internal/lxdapi"
	"gopack/internal/module"
	"gopack/internal/option"
)

const defaultURL = "unix:" + lxdapi.PackageSocket

// withServerOptions adds the options with which a module finds its server.
func withServerOptions(own ...option.Option) option.Table {
	return append(own,
		option.Option{Name: "remote", Doc: "The server, by its name in lxc's files. The same as `REMOTE:` before `name`."},
		option.Option{Name: "url", Default: defaultURL,
			Doc: "The server, by address: `https://host:port`, `host`, `host:port` or `unix:PATH`. " +
				"With neither this nor a remote, it is the local socket: `$LXD_SOCKET`, the one in `$LXD_DIR`, the snap's or the package's. " +
				"On a host with none of those, it is Incus's."},
		option.Option{Name: "snap_url", Default: "unix:" + lxdapi.SnapSocket, Doc: "Where the snap's socket is. It is the local socket if it exists."},
		option.Option{Name: "server_cert",
			Doc: "The server's certificate, as a path or as PEM text. Unset, the one that a remote has pinned for the address is used, or else the system's authorities."},
		option.Option{Name: "client_cert", Aliases: []string{"cert_file"}, Type: option.Path, Doc: "The client's certificate. Defaults to lxc's `client.crt`."},
		option.Option{Name: "client_key", Aliases: []string{"key_file"}, Type: option.Path, Doc: "The client's key. Defaults to lxc's `client.key`."},
		option.Option{Name: "trust_password", Secret: true, Doc: "Enrols the client's certificate first, if the server does not trust it yet."},
		configDirOption,
	)
}

var projectOption = option.Option{Name: "project", Doc: "The project to work in. Defaults to the remote's, or else `default`."}

var logsReturn = module.Return{Name: "logs", Type: option.List, When: "Ansible runs with -vvvv", Doc: "The requests made to LXD, without their bodies."}

// findServer returns the task's server, and its name without the remote.
func findServer(call *module.Call, project string) (endpoint lxdapi.Endpoint, name string, err error) {
	args := call.Args
	target := lxdapi.Target{
		Remote: strings.TrimSuffix(args.String("remote"), ":"), Project: project, ConfigDir: args.String("config_dir"),
		ServerCert: args.String("server_cert"), ClientCert: args.String("client_cert"), ClientKey: args.String("client_key"),
	}
	if !strings.Contains(target.ServerCert, "-----BEGIN") {
		target.ServerCert = thehost.TODO().ExpandPath(target.ServerCert)
	}
	if address := args.String("url"); address != defaultURL {
		target.URL = address
	}
	if args.Has("name") {
		if name, err = target.TakeName(args.String("name")); err != nil {
			return endpoint, "", err
		}
	}
	if call.AsPeer {
		takePeerDefaults(&target)
	}
	if endpoint, err = target.Resolve(); err == nil && endpoint.Address == "unix://" {
		snapSocket, _ := lxdapi.SocketPath(args.String("snap_url"))
		endpoint.Address += lxdapi.LocalSocket(snapSocket)
	}
	return endpoint, name, err
}

// takePeerDefaults follows the Python modules, to which a URL with no port means 443, and which know of no snap's folder.
func takePeerDefaults(target *lxdapi.Target) {
	parsed, err := url.Parse(target.URL)
	if err != nil || parsed.Scheme != "https" {
		return
	}
	if parsed.Port() == "" {
		target.URL = "https://" + parsed.Host + ":443"
	}
	home, _ := thehost.TODO().Home()
	certificate, key := lxdapi.IdentityPaths(home + "/.config/lxc")
	if _, err := os.Stat(certificate); !errors.Is(err, fs.ErrNotExist) && cmp.Or(target.ConfigDir, os.Getenv("LXD_CONF")) == "" {
		target.ClientCert, target.ClientKey = cmp.Or(target.ClientCert, certificate), cmp.Or(target.ClientKey, key)
	}
}

func traceRequests(call *module.Call, client *lxdapi.Client) {
	if verbosity, _ := call.Settings.Get("verbosity").(int64); verbosity < 4 {
		return
	}
	var logs []map[string]any
	client.Trace = func(method, path string, err error) {
		entry := map[string]any{"type": "sent request", "request": map[string]string{"method": method, "url": path}}
		if err != nil {
			entry["error"] = err.Error()
		}
		logs = append(logs, entry)
		call.Result["logs"] = logs
	}
}
