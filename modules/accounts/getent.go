package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Getent stands in for ansible.builtin.getent.
var Getent = &module.Module{
	Name:            "getent",
	Peers:           []string{"ansible.builtin.getent"},
	InterpreterOnly: true,
	Summary:         "Read a name service database into facts",
	Description: []string{"Runs `getent` and sets the fact `getent_DATABASE`. On a host without that program, " +
		"`passwd`, `group`, `shadow` and `gshadow` are read from `/etc`."},
	Options: option.Table{
		{Name: "database", Required: true, Doc: "The database, such as `passwd`, `group` or `hosts`."},
		{Name: "key", Doc: "The entry to look up. Unset, all are listed."},
		{Name: "service", Doc: "Ask only this name service, such as `files`."},
		{Name: "split", Doc: "What separates fields. Unset, a colon in the account databases and white space in the others."},
		{Name: "fail_key", Type: option.Bool, Default: true, Doc: "Fail if `key` is not found, rather than give it a null value."},
	},
	Examples: `
- name: Look up the user who runs the containers
  ansible.builtin.getent:
    database: passwd
    key: core
`,
	Returns: []module.Return{{Name: "ansible_facts", Type: option.Dict,
		Doc: "`getent_DATABASE` maps each entry's first field to its other fields, or to a list of those if it repeats."}},
	Logic: module.Plans(readDatabase),
}

// getent's exit statuses.
const (
	unknownDatabase = 1
	unknownKey      = 2
	notEnumerable   = 3
)

type getentOptions struct {
	Database            string
	Key, Service, Split *string
	FailKey             bool
}

func (o *getentOptions) Validate() error {
	switch {
	case strings.HasPrefix(o.Database, "-"):
		return errors.New("database cannot start with a dash, which getent would read as a flag")
	case strings.HasPrefix(valueOr(o.Key, ""), "-"):
		return errors.New("key cannot start with a dash, which getent would read as a flag")
	case o.Split != nil && *o.Split == "":
		return errors.New("split cannot be empty")
	}
	return nil
}

func readDatabase(call *module.Call, o *getentOptions) (*module.Plan, error) {
	database, key, separator := o.Database, valueOr(o.Key, ""), valueOr(o.Split, "")
	isAccounts := slices.Contains([]string{"passwd", "group", "shadow", "gshadow"}, database)
	if isAccounts && separator == "" {
		separator = ":"
	}
	argv := slices.Concat([]string{"getent", database}, when(o.Key != nil, key), flag("-s", o.Service))
	output, err := call.Host.Run(host.Command{Argv: argv, Timeout: 10 * time.Minute})
	if errors.Is(err, host.ErrMissing) && isAccounts && !differs(o.Service, "files") {
		output, err = readAccounts(call.Host, database, o.Key), nil
	}

	var records map[string]any
	switch {
	case output.Status == unknownKey:
		const message = "One or more supplied key could not be found in the database."
		if o.FailKey {
			return nil, errors.New(message) //nolint:staticcheck // Playbooks test for the builtin's wording.
		}
		call.Result["msg"], records = message, map[string]any{key: nil}
	case output.Status == unknownDatabase:
		return nil, fmt.Errorf("getent has no database named %s", database)
	case output.Status == notEnumerable:
		return nil, fmt.Errorf("the database %s cannot be listed; give a key", database)
	case err != nil:
		return nil, err
	default:
		records = splitRecords(output.Stdout, separator)
	}
	call.Result["ansible_facts"] = map[string]any{"getent_" + database: records}
	return nil, nil
}

// readAccounts answers from /etc as getent would.
func readAccounts(h *host.Host, database string, key *string) (output host.Output) {
	numbered := !strings.HasSuffix(database, "shadow")
	for _, entry := range fileEntries(h, "/etc/"+database) {
		line := strings.Join(entry, ":") + "\n"
		if key == nil {
			output.Stdout += line
		} else if entry[0] == *key || (numbered && entry[idField] == *key) {
			return host.Output{Stdout: line}
		}
	}
	if key != nil {
		output.Status = unknownKey
	}
	return output
}

func splitRecords(text, separator string) map[string]any {
	all := map[string][][]string{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if separator != "" {
			fields = strings.Split(strings.TrimSuffix(line, "\n"), separator)
		}
		if len(fields) > 0 {
			all[fields[0]] = append(all[fields[0]], fields[1:])
		}
	}
	records := map[string]any{}
	for key, rows := range all {
		if records[key] = rows; len(rows) == 1 {
			records[key] = rows[0]
		}
	}
	return records
}
