package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
)

// ACL stands in for ansible.posix.acl.
var ACL = &module.Module{
	Name: "acl", Peers: []string{"ansible.posix.acl"}, InterpreterOnly: true,
	Summary:     "Read or change a file's access control list",
	Description: []string{"Runs the host's `getfacl` and `setfacl`."},
	Options: option.Table{
		{Name: "path", Aliases: []string{"name"}, Type: option.Path, Required: true, Doc: "The file or folder."},
		{Name: "state", Default: "query", Choices: []string{"absent", "present", "query"}, Doc: "Whether the list has the entry. `query` only reads the list."},
		{Name: "etype", Choices: []string{"group", "mask", "other", "user"}, Doc: "The kind of the entry."},
		{Name: "entity", Default: "", Doc: "The user or group that the entry is for."},
		{Name: "permissions", Doc: "The entry's rights, such as `rwX`."},
		{Name: "entry", Doc: "All three in one, as in `user:core:rw` or `default:group:adm:r`."},
		{Name: "default", Type: option.Bool, Default: false, Doc: "Use the list that a folder hands to new files."},
		{Name: "recursive", Aliases: []string{"recurse"}, Type: option.Bool, Default: false, Doc: "Also change all that is in the folder."},
		{Name: "follow", Type: option.Bool, Default: true, Doc: "Follow a symbolic link."},
		{Name: "recalculate_mask", Default: "default", Choices: []string{"default", "mask", "no_mask"},
			Doc: "Whether the mask is worked out again: unless the entry is the mask, always, or never."},
		{Name: "use_nfsv4_acls", Type: option.Bool, Default: false, Doc: "True leaves the task to the host's Python."},
	},
	Examples: `
- name: Let the operators read the logs
  ansible.posix.acl:
    path: /var/log/app
    etype: group
    entity: adm
    permissions: rX
    recursive: true
    state: present
`,
	Returns: []module.Return{
		{Name: "acl", Type: option.List, Doc: "The entries after the task."},
		{Name: "msg", Type: option.Str, Doc: "What holds now."},
	},
	Declines: []string{"use_nfsv4_acls"},
	Logic:    module.Converges(manageACL),
}

type aclTask struct {
	Path, State, EType, Entity, Permissions, Entry, RecalculateMask string
	Default, Recursive, Follow                                      bool
}

func (t *aclTask) Validate() error {
	query, absent := t.State == "query", t.State == "absent"
	switch {
	case query && (t.Recursive || t.RecalculateMask != "default" || t.Entry != ""):
		return errors.New("'recursive', 'recalculate_mask' and 'entry' MUST NOT be set when 'state=query'")
	case query:
		return nil
	case t.Entry != "" && t.EType+t.Entity+t.Permissions != "":
		return errors.New("'entry' MUST NOT be set when 'entity', 'etype' or 'permissions' are set")
	case t.Entry != "":
		if err := t.splitEntry(); err != nil {
			return err
		}
	case absent && t.Permissions != "":
		return errors.New("'permissions' MUST NOT be set when 'state=absent'")
	case absent && t.Entity == "":
		return errors.New("'entity' MUST be set when 'state=absent'")
	case t.EType == "":
		return fmt.Errorf("'etype' MUST be set when 'state=%s'", t.State)
	}
	if strings.ContainsAny(t.Entity+t.Permissions, ",:\r\n") {
		return errors.New("entity and permissions cannot hold a comma, a colon or a line break, which would begin another entry")
	}
	return nil
}

func (t *aclTask) splitEntry() error {
	parts := strings.Split(t.Entry, ":")
	if strings.HasPrefix(strings.ToLower(t.Entry), "d") {
		t.Default, parts = true, parts[1:]
	}
	if t.State == "absent" && len(parts) == 2 {
		parts = append(parts, "")
	}
	if len(parts) == 3 && parts[0] != "" {
		t.EType = map[string]string{"u": "user", "g": "group", "m": "mask", "o": "other"}[strings.ToLower(parts[0][:1])]
		t.Entity, t.Permissions = parts[1], parts[2]
	}
	if t.EType == "" {
		return fmt.Errorf("'entry' MUST have the form [default:]TYPE:NAME:RIGHTS, and %q does not", t.Entry)
	}
	return nil
}

func manageACL(call *module.Call, t *aclTask) error {
	if !fileattr.Exists(t.Path) {
		return fmt.Errorf("Path not found or not accessible: %s", t.Path) //nolint:staticcheck // The peer's wording.
	}
	if err := call.Require("getfacl", "setfacl"); err != nil {
		return err
	}
	if call.Result["msg"] = "current acl"; t.State != "query" {
		entry := t.EType + ":" + t.Entity
		arguments := []string{"-x", entry}
		if t.State == "present" {
			entry = strings.TrimSuffix(entry+":"+t.Permissions, ":")
			arguments = []string{"-m", entry}
		}
		arguments = append(arguments, map[string][]string{"mask": {"--mask"}, "no_mask": {"--no-mask"}}[t.RecalculateMask]...)
		call.Result["msg"] = entry + " is " + t.State
		plan := func() (*converge.Change, error) { return t.plan(call.Host, arguments) }
		if _, err := call.Converge(converge.Resource{Kind: "ACL of", Name: t.Path, Plan: plan}); err != nil {
			return err
		}
	}
	output, err := call.Host.Run(t.command("getfacl", "--absolute-names", "--omit-header"))
	call.Result["acl"] = entryLines(output.Stdout)
	return err
}

func (t *aclTask) plan(h *host.Host, arguments []string) (*converge.Change, error) {
	output, err := h.Run(t.command("setfacl", append([]string{"--test"}, arguments...)...))
	// For each file, setfacl prints its two lists as they would be, or a star for one that stays.
	changes := slices.DeleteFunc(entryLines(output.Stdout), func(line string) bool { return strings.HasSuffix(line, "*,*") })
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	return &converge.Change{
		Diffs: []converge.Diff{{Before: "", After: strings.Join(changes, "\n") + "\n"}},
		Steps: []converge.Step{converge.Command(h, "", t.command("setfacl", arguments...))},
	}, nil
}

func (t *aclTask) command(program string, arguments ...string) host.Command {
	argv := []string{program}
	if t.Default {
		argv = append(argv, "-d")
	}
	if t.Recursive {
		argv = append(argv, "--recursive")
	}
	if !t.Follow {
		argv = append(argv, "--physical")
	}
	return host.Command{Argv: slices.Concat(argv, arguments, []string{"--", t.Path})}
}

func entryLines(output string) []string {
	lines := []string{}
	for line := range strings.Lines(strings.TrimSpace(output)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}
