package system

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// PAMLimits stands in for community.general.pam_limits.
var PAMLimits = &module.Module{
	Name: "pam_limits", Peers: []string{"community.general.pam_limits"}, InterpreterOnly: true,
	Summary:     "Set a resource limit for logins",
	Description: []string{"Keeps one line of `limits.conf`. A line is known by its domain, type and item."},
	Options: option.Table{
		{Name: "domain", Required: true, Doc: "Who the limit is for: a user, `@group`, `*` or a range of numbers."},
		{Name: "limit_type", Required: true, Choices: []string{"soft", "hard", "-"}, Doc: "Which limit to set. `-` sets both."},
		{Name: "limit_item", Required: true, Doc: "What is limited.", Choices: []string{
			"core", "data", "fsize", "memlock", "nofile", "rss", "stack", "cpu", "nproc", "as", "maxlogins", "maxsyslogins",
			"priority", "locks", "sigpending", "msgqueue", "nice", "rtprio", "chroot",
		}},
		{Name: "value", Required: true, Doc: "A number, or `unlimited`, `infinity` or -1. For `nice` and `priority`, a number from -20 to 19."},
		{Name: "use_max", Type: option.Bool, Default: false, Doc: "Keep a higher value that the file has."},
		{Name: "use_min", Type: option.Bool, Default: false, Doc: "Keep a lower value that the file has."},
		{Name: "comment", Default: "", Doc: "A comment for a line that is written. Unset, the line keeps its own."},
		{Name: "dest", Default: "/etc/security/limits.conf", Doc: "The file. Its folder must exist."},
		fileoption.Backup,
	},
	Examples: `
- name: Let the database open many files
  community.general.pam_limits:
    domain: postgres
    limit_type: "-"
    limit_item: nofile
    value: "65536"
`,
	Returns: []module.Return{{Name: "msg", Type: option.Str, Doc: "The line, as the file has it now."}, fileoption.BackupFile},
	Logic:   module.Converges(setLimit),
}

type limitTask struct {
	Domain, LimitType, LimitItem, Value, Comment, Dest string
	UseMax, UseMin, Backup                             bool
}

//nolint:staticcheck // Plays match the peer's wording.
func (t *limitTask) Validate() error {
	if t.UseMax && t.UseMin {
		return errors.New("Cannot use use_min and use_max at the same time.")
	}
	if _, valid := t.amount(t.Value); !valid {
		return fmt.Errorf("Value of '%s' for item '%s' is invalid. nice and priority take -20 to 19, and the others a number or unlimited", t.Value, t.LimitItem)
	}
	if t.Domain == "" || strings.ContainsAny(t.Domain, " \t#") {
		return fmt.Errorf("domain must be one word, and %q is not", t.Domain)
	}
	return conffile.OneLine(map[string]*string{"domain": &t.Domain, "comment": &t.Comment})
}

// amount reads a value of the task's item.
func (t *limitTask) amount(text string) (amount float64, valid bool) {
	if t.LimitItem == "nice" || t.LimitItem == "priority" {
		number, err := strconv.Atoi(text)
		return float64(number), err == nil && number >= -20 && number <= 19
	}
	if slices.Contains([]string{"unlimited", "infinity", "-1"}, text) {
		return math.Inf(1), true
	}
	number, err := strconv.ParseUint(text, 10, 64)
	return float64(number), err == nil
}

func setLimit(call *module.Call, t *limitTask) error {
	if dir := filepath.Dir(t.Dest); !fileattr.IsDir(dir) {
		return fmt.Errorf("the directory %s does not exist", dir)
	}
	how := file.File{}
	if t.Backup {
		how.OnBackup = func(name string) { call.Result["backup_file"] = name }
	}
	_, err := call.Converge(file.Resource(fileattr.Follow(t.Dest), func() (*converge.Change, error) {
		conf, err := conffile.Read(t.Dest)
		if err != nil {
			return nil, err
		}
		call.Result["msg"] = t.edit(conf) + "\n"
		return conf.Plan(call.Host, how)
	}))
	return err
}

// edit returns the line that holds the limit.
func (t *limitTask) edit(conf *conffile.File) (result string) {
	key := []string{t.Domain, t.LimitType, t.LimitItem}
	lineWith := func(comment string) string {
		line := strings.Join(append(key, t.Value), "\t")
		if comment != "" {
			line += "\t#" + comment
		}
		return line
	}
	wanted, _ := t.amount(t.Value)
	for i, line := range conf.Lines {
		text, comment, _ := strings.Cut(line.Text, "#")
		fields := strings.Fields(text)
		if len(fields) != len(key)+1 || !slices.Equal(fields[:len(key)], key) {
			continue
		}
		old, valid := t.amount(fields[len(key)])
		if keep := fields[len(key)] == t.Value || (valid && ((t.UseMax && old >= wanted) || (t.UseMin && old <= wanted))); !keep {
			conf.Lines[i].Text = lineWith(cmp.Or(t.Comment, comment))
		}
		result = conf.Lines[i].Text
	}
	if result == "" {
		result = lineWith(t.Comment)
		conf.Append(result)
	}
	return result
}
