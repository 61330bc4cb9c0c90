package stack

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

// Info is podman_quadlet_info.
var Info = &module.Module{
	Name: "podman_quadlet_info", Peers: []string{"containers.podman.podman_quadlet_info"}, Group: "podman",
	Summary: "List the installed Quadlet files, or show one",
	Description: []string{"Returns what `podman quadlet list` or `podman quadlet print` says, and changes nothing. " +
		"If Podman has no such command, the task reads the generator's folders itself."},
	Options: option.Table{
		{Name: "name", Doc: "The Quadlet file to show, with its extension. Unset, all are listed."},
		{Name: "quadlet_dir", Type: option.Path, Doc: "List only the files in or below this folder."},
		{Name: "kinds", Type: option.List, Elements: option.Str, Choices: []string{"container", "pod", "network", "volume", "kube", "image", "build"},
			Doc: "List only the files of these kinds."},
		common.ExecutableOption,
		cmdArgsOption,
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `stdout` and `stderr`."},
	},
	Examples: "- name: List the containers that Quadlet runs\n  gopack.core.podman_quadlet_info:\n    kinds: [container]\n  register: found\n",
	Returns: []module.Return{
		{Name: "quadlets", Type: option.List, When: "without `name`", Doc: "The `Name`, `UnitName`, `Path`, `Status` and `App` of each file."},
		{Name: "content", When: "with `name`", Doc: "The file's text, with its logins and build arguments masked."},
		{Name: "stdout", When: "with `debug`", Doc: "The whole list as JSON, or the file's text."},
		{Name: "stderr", When: "with `debug`", Doc: "What Podman printed as errors."},
	},
	Logic: module.Plans(runInfo),
}

type infoOptions struct {
	Name, QuadletDir, Executable string
	Kinds, CmdArgs               []string
	Debug                        bool
}

// listedQuadlet is a row of `podman quadlet list`.
type listedQuadlet struct {
	podman.Document
	Name, UnitName, Path, Status, App string
}

func runInfo(call *module.Call, o *infoOptions) (*module.Plan, error) {
	client := podman.New(call.Host, o.Executable)
	client.GlobalArgs = o.CmdArgs
	args, readOurselves := []string{"quadlet", "list", "--format", "json"}, listQuadlets
	if o.Name != "" {
		args, readOurselves = []string{"quadlet", "print", "--", o.Name}, printQuadlet
	}
	output, err := client.Run(host.Command{Argv: args})
	if podman.Says(err, "unrecognized command", "unknown flag: --format") {
		output.Stderr = ""
		output.Stdout, err = readOurselves(call, o)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the Quadlets: %w", err)
	}
	if o.Name != "" {
		output.Stdout, _ = common.MaskQuadlet(output.Stdout)
	}
	if o.Debug {
		call.Result["stdout"], call.Result["stderr"] = output.Stdout, output.Stderr
	}
	if o.Name != "" {
		call.Result["content"] = output.Stdout
		return nil, nil
	}
	var rows []json.RawMessage
	if err := json.Unmarshal([]byte(output.Stdout), &rows); err != nil && strings.TrimSpace(output.Stdout) != "" {
		return nil, fmt.Errorf("cannot read Podman's list of Quadlets: %w", err)
	}
	call.Result["quadlets"] = slices.DeleteFunc(append([]json.RawMessage{}, rows...), func(row json.RawMessage) bool {
		q, err := podman.Decode[listedQuadlet](row)
		return err == nil && !o.wants(q)
	})
	return nil, nil
}

func (o *infoOptions) wants(q *listedQuadlet) bool {
	return (len(o.Kinds) == 0 || slices.Contains(o.Kinds, strings.TrimPrefix(filepath.Ext(q.Name), "."))) &&
		(o.QuadletDir == "" || strings.HasPrefix(q.Path, strings.TrimSuffix(filepath.Clean(o.QuadletDir), "/")+"/"))
}

func printQuadlet(call *module.Call, o *infoOptions) (string, error) {
	for _, path := range quadletsIn(systemd.OwnScope(call.Host).QuadletSearchDirs(call.Host)) {
		if filepath.Base(path) == o.Name {
			content, err := os.ReadFile(path)
			return string(content), err
		}
	}
	return "", fmt.Errorf("could not locate the Quadlet %q in any folder that the generator reads", o.Name)
}

func listQuadlets(call *module.Call, _ *infoOptions) (string, error) {
	m, err := systemd.Open(call.Host, systemd.Settings{Scope: systemd.OwnScope(call.Host)})
	if err != nil {
		return "", err
	}
	defer m.Close()
	rows, listsByDir := []listedQuadlet{}, map[string]lists{}
	for _, path := range quadletsIn(m.Scope.QuadletSearchDirs(call.Host)) {
		// A file that cannot be read is listed all the same.
		content, _ := os.ReadFile(path)
		dir, name := filepath.Split(path)
		row := listedQuadlet{Name: name, Path: path, UnitName: systemd.ServiceOf(name, string(content)), Status: "Not loaded"}
		if u, err := m.Unit(row.UnitName); err == nil && u.LoadState == "loaded" {
			row.Status = u.States()
		}
		if listsByDir[dir] == nil {
			listsByDir[dir], _ = readLists(dir)
		}
		for _, list := range listsByDir[dir].owners(name) {
			if strings.HasSuffix(list, ".app") {
				row.App = list
			}
		}
		rows = append(rows, row)
	}
	text, err := json.Marshal(rows)
	return string(text), err
}
