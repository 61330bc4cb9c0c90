package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

// Search is podman_search.
var Search = &module.Module{
	Name: "podman_search", Peers: []string{"containers.podman.podman_search"}, Group: "podman",
	Summary:     "Search registries for images",
	Description: []string{"Returns what `podman search` says, and changes nothing."},
	Options: option.Table{
		{Name: "term", Required: true, Doc: "What to look for. It may begin with a registry."},
		{Name: "limit", Type: option.Int, Default: 25, Doc: "The most results from each registry."},
		{Name: "list_tags", Type: option.Bool, Default: false, Doc: "List the tags of the image that `term` names. An image that does not exist gives no result."},
		common.ExecutableOption,
	},
	Examples: "- name: List the releases\n  gopack.core.podman_search:\n    term: registry.example.com/web\n    list_tags: true\n  register: found\n",
	Returns:  []module.Return{{Name: "images", Type: option.List, Doc: "One mapping for each image."}, outputReturns[1]},
	Logic:    module.Plans(runSearch),
}

type searchOptions struct {
	Term, Executable string
	Limit            int
	ListTags         bool
}

func runSearch(call *module.Call, o *searchOptions) (*module.Plan, error) {
	args := []string{"search", "--format", "json", "--limit", strconv.Itoa(o.Limit), "--list-tags=" + strconv.FormatBool(o.ListTags), "--", o.Term}
	output, err := podman.New(call.Host, o.Executable).Run(host.Command{Argv: args})
	if err != nil && (!o.ListTags || !podman.Says(err, "fetching tags list")) {
		return nil, fmt.Errorf("cannot search for %s: %w", o.Term, err)
	}
	var images []json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(output.Stdout), "[]")), &images); err != nil {
		return nil, fmt.Errorf("`podman search` did not print JSON, but: %.200q", output.Stdout)
	}
	call.Result["images"], call.Result["stderr"] = append([]json.RawMessage{}, images...), output.Stderr
	return nil, nil
}

// LoginInfo is podman_login_info.
var LoginInfo = &module.Module{
	Name: "podman_login_info", Peers: []string{"containers.podman.podman_login_info"}, Group: "podman",
	Summary:     "Tell who is logged in to a registry for Podman",
	Description: []string{"Returns what `podman login --get-login` says. It does not ask the registry, and changes nothing."},
	Options: option.Table{
		{Name: "registry", Required: true, Doc: "The registry."},
		{Name: "authfile", Type: option.Path, Doc: "The file that holds the logins."},
		common.ExecutableOption,
	},
	Examples: "- name: Look for a login\n  gopack.core.podman_login_info:\n    registry: registry.example.com\n  register: found\n",
	Returns:  []module.Return{{Name: "login", Type: option.Dict, Doc: "The `registry`, whether anybody is `logged_in`, and the `username`."}},
	Logic:    module.Plans(runLoginInfo),
}

type loginInfoOptions struct{ Registry, Authfile, Executable string }

func runLoginInfo(call *module.Call, o *loginInfoOptions) (*module.Plan, error) {
	args := append([]string{"login", "--get-login"}, common.TextFlag("--authfile", o.Authfile)...)
	user, err := podman.New(call.Host, o.Executable).Query(append(args, "--", o.Registry)...)
	noFile := o.Authfile != "" && !fileattr.Exists(call.Host.Abs(o.Authfile)) && podman.Says(err, "no such file")
	if err != nil && !noFile && !podman.Says(err, "not logged into") {
		return nil, fmt.Errorf("cannot read the login for %s: %w", o.Registry, err)
	}
	call.Result["login"] = map[string]any{"registry": o.Registry, "username": strings.TrimSpace(user), "logged_in": err == nil}
	return nil, nil
}

// SystemInfo is podman_system_info.
var SystemInfo = &module.Module{
	Name: "podman_system_info", Peers: []string{"containers.podman.podman_system_info"}, Group: "podman",
	Summary:     "Describe Podman and its host",
	Description: []string{"Returns what `podman system info` says, and changes nothing."},
	Options:     option.Table{common.ExecutableOption},
	Examples:    "- name: Learn Podman's version and storage\n  gopack.core.podman_system_info:\n  register: found\n",
	Returns:     []module.Return{{Name: "podman_system_info", Type: option.Dict, Doc: "The `host`, `store`, `registries`, `plugins` and `version`."}},
	Logic:       module.Plans(runSystemInfo),
}

type systemInfoOptions struct{ Executable string }

func runSystemInfo(call *module.Call, o *systemInfoOptions) (*module.Plan, error) {
	found, err := podman.List[podman.Document](podman.New(call.Host, o.Executable), "info", "--format", "json")
	if call.Result["podman_system_info"] = nil; len(found) > 0 {
		call.Result["podman_system_info"] = found[0].Raw
	}
	return nil, err
}
