package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/program"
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
	Plan: planGetent,
}

// getent's exit statuses.
const (
	unknownDatabase = 1
	unknownKey      = 2
	notEnumerable   = 3
)

func planGetent(call *module.Call) (*module.Plan, error) {
	args := arguments{call.Args}
	database, key, separator := args.String("database"), args.String("key"), args.String("split")
	for _, name := range []string{"database", "key"} {
		if strings.HasPrefix(args.String(name), "-") {
			return nil, fmt.Errorf("%s cannot start with a dash, which getent would read as a flag", name)
		}
	}
	if args.Has("split") && separator == "" {
		return nil, errors.New("split cannot be empty")
	}
	isAccounts := slices.Contains([]string{"passwd", "group", "shadow", "gshadow"}, database)
	if isAccounts && separator == "" {
		separator = ":"
	}
	argv := slices.Concat([]string{"getent", database}, when(args.Has("key"), key), args.flag("-s", "service"))
	output, err := program.Command{Argv: argv, Timeout: 10 * time.Minute}.Run(call.Context)
	if errors.Is(err, program.ErrMissing) && isAccounts && (!args.Has("service") || args.String("service") == "files") {
		output, err = readAccounts(database, args), nil
	}

	var records map[string]any
	switch {
	case output.Status == unknownKey:
		call.Result["msg"] = "One or more supplied key could not be found in the database."
		if args.Bool("fail_key") {
			return nil, fmt.Errorf("%s", call.Result["msg"])
		}
		records = map[string]any{key: nil}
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
	return &module.Plan{}, nil
}

// readAccounts answers from /etc as getent would.
func readAccounts(database string, args arguments) (output program.Output) {
	key, numbered := args.String("key"), !strings.HasSuffix(database, "shadow")
	for _, entry := range fileEntries("/etc/" + database) {
		line := strings.Join(entry, ":") + "\n"
		if !args.Has("key") {
			output.Stdout += line
		} else if entry[0] == key || (numbered && entry[idField] == key) {
			return program.Output{Stdout: line}
		}
	}
	if args.Has("key") {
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
