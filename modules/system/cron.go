package system

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// Cron stands in for ansible.builtin.cron.
var Cron = &module.Module{
	Name: "cron", Peers: []string{"ansible.builtin.cron"}, InterpreterOnly: true,
	Summary:     "Keep a job or a variable in a cron table",
	Description: []string{"A job is known by the line `#Ansible: NAME` above it. A user's table goes through `crontab`, which checks it."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The name of the job or of the variable."},
		{Name: "job", Aliases: []string{"value"}, Doc: "The command, or the variable's value, on one line. cron reads `%` as a line break."},
		stateOption("Whether the table has the entry."),
		{Name: "user", Doc: "Whose table to edit. With `cron_file`, who runs the job."},
		{Name: "cron_file", Type: option.Path, Doc: "A file to edit in place of a user's table: a name in `/etc/cron.d`, or a whole path. It goes with its last job."},
		{Name: "minute", Default: "*", Doc: "The minute field."},
		{Name: "hour", Default: "*", Doc: "The hour field."},
		{Name: "day", Aliases: []string{"dom"}, Default: "*", Doc: "The field for the day of the month."},
		{Name: "month", Default: "*", Doc: "The month field."},
		{Name: "weekday", Aliases: []string{"dow"}, Default: "*", Doc: "The field for the day of the week."},
		{Name: "special_time", Choices: []string{"annually", "daily", "hourly", "monthly", "reboot", "weekly", "yearly"},
			Doc: "A word in place of the five fields."},
		{Name: "disabled", Type: option.Bool, Default: false, Doc: "Write the job as a comment."},
		{Name: "env", Type: option.Bool, Default: false, Doc: "The entry is a variable. A new one goes to the top."},
		{Name: "insertafter", Doc: "The variable that a new variable follows."},
		{Name: "insertbefore", Doc: "The variable that a new variable precedes."},
		{Name: "backup", Type: option.Bool, Default: false, Doc: "Keep a copy of the old table in the temporary folder."},
	},
	Rules: []option.Rule{option.Exclusive("insertafter", "insertbefore")},
	Examples: `
- name: Prune images each night
  ansible.builtin.cron:
    name: prune
    hour: "3"
    minute: "15"
    job: podman image prune -f
`,
	Returns: []module.Return{
		{Name: "jobs", Type: option.List, Doc: "The names of the table's jobs."},
		{Name: "envs", Type: option.List, Doc: "The names of the table's variables."},
		{Name: "cron_file", Type: option.Str, When: "it is set", Doc: "The `cron_file` option."},
		{Name: "state", Type: option.Str, When: "the file was removed", Doc: "The `state` option."},
		fileoption.BackupFile,
	},
	Logic: module.Converges(manageCron),
}

type cronTask struct {
	Name, State, User, CronFile                    string
	Job                                            *string
	Minute, Hour, Day, Month, Weekday, SpecialTime string
	InsertAfter, InsertBefore                      string
	Disabled, Env, Backup                          bool

	call *module.Call
}

//nolint:staticcheck // Plays match the builtin's wording.
func (t *cronTask) Validate() error {
	present := t.State == "present"
	switch {
	case filepath.Clean(t.CronFile) == "/etc/crontab":
		return errors.New("Will not manage /etc/crontab via cron_file: it belongs to the system. Name a file in /etc/cron.d")
	case t.SpecialTime != "" && t.Minute+t.Hour+t.Day+t.Month+t.Weekday != "*****":
		return errors.New("You cannot combine special_time with minute, hour, day, month or weekday")
	case present && t.CronFile != "" && t.User == "":
		return errors.New("To use cron_file=... parameter you must specify user=... as well")
	case present && t.Job == nil:
		return errors.New("You must specify 'job' to install a new cron job or variable")
	case present && t.InsertAfter+t.InsertBefore != "" && !t.Env:
		return errors.New("insertafter and insertbefore are valid only with env")
	case t.Env && strings.Contains(t.Name, " "):
		return fmt.Errorf("Invalid name for environment variable: %q has a space", t.Name)
	}
	options := map[string]*string{"name": &t.Name, "user": &t.User}
	if present {
		*t.Job = strings.TrimLeft(*t.Job, "\r\n")
		options["job"], options["minute"], options["hour"] = t.Job, &t.Minute, &t.Hour
		options["day"], options["month"], options["weekday"] = &t.Day, &t.Month, &t.Weekday
	}
	return conffile.OneLine(options)
}

func manageCron(call *module.Call, t *cronTask) error {
	t.call = call
	if err := call.Require("crontab"); err != nil {
		return err
	}
	if t.CronFile == "" {
		owner := t.User
		if self, err := call.Host.UserByID(call.Host.UID); err == nil && owner == "" {
			owner = self.Name
		}
		_, err := call.Converge(converge.Resource{Kind: "cron table", Name: owner, Scope: "crontab", Plan: t.planUserTable})
		return err
	}
	call.Result["cron_file"] = t.CronFile
	if name := filepath.Base(t.CronFile); !regexp.MustCompile(`^[\w-]+$`).MatchString(name) {
		call.Warn("Debian's cron skips the file %q, because its name has more than letters, digits, underscores and hyphens.", name)
	}
	path := t.CronFile
	if !filepath.IsAbs(path) {
		path = call.Host.Path("/etc/cron.d/" + path)
	}
	_, err := call.Converge(file.Resource(fileattr.Follow(path), func() (*converge.Change, error) { return t.planFile(path) }))
	return err
}

func (t *cronTask) planFile(path string) (*converge.Change, error) {
	table, err := conffile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := t.edit(table); err != nil || !table.Changed() {
		return nil, err
	}
	how := file.File{Perm: 0o644}
	if how.Absent = t.State == "absent" && !t.Env && strings.TrimSpace(table.Text()) == table.Mark; how.Absent {
		t.call.Result["state"] = t.State
	}
	change, err := table.Plan(t.call.Host, how)
	if err != nil {
		return nil, err
	}
	if how.Absent {
		change.Diffs[0].AfterHeader = os.DevNull
	}
	return t.withBackup(table, change), nil
}

func (t *cronTask) planUserTable() (*converge.Change, error) {
	h, title, argv := t.call.Host, "crontab", []string{"crontab"}
	if t.User != "" {
		title = fmt.Sprintf("crontab for user %q", t.User)
		// Only root may use -u, even with its own name.
		if self, _ := h.UserByID(h.UID); self.Name != t.User {
			argv = []string{"crontab", "-u", t.User}
		}
	}
	listed, err := h.Run(command(append(argv, "-l")...))
	if err != nil && !t.hasNoTable(listed) {
		return nil, fmt.Errorf("cannot read the %s: %w", title, err)
	}
	table, err := conffile.Parse(file.Snapshot{Path: title, Content: []byte(withoutCrontabHeader(listed.Stdout))})
	if err != nil {
		return nil, err
	}
	if err := t.edit(table); err != nil || !table.Changed() {
		return nil, err
	}
	change := converge.Do(func() error {
		install := changing(append(argv, "-")...)
		install.Stdin = strings.NewReader(table.Text())
		output, err := h.Run(install)
		if exited(err) {
			t.call.Result["rc"], t.call.Result["stdout"], t.call.Result["stderr"] = output.Status, output.Stdout, output.Stderr
			return fmt.Errorf("Failed to install new cronfile: %s", output.Reason()) //nolint:staticcheck // The builtin's wording.
		}
		return err
	})
	change.Diffs = []converge.Diff{{Before: string(table.Old.Content), After: table.Text(), BeforeHeader: title, AfterHeader: title}}
	return t.withBackup(table, change), nil
}

// hasNoTable tells a missing table from one that could not be read, which must not be overwritten.
func (t *cronTask) hasNoTable(listed host.Output) bool {
	if listed.Status != 1 {
		return false
	}
	// The second phrase is BusyBox's.
	if strings.Contains(listed.Stderr, "no crontab") || strings.Contains(listed.Stderr, "No such file") {
		return true
	}
	_, err := t.call.Host.UserByName(t.User)
	return t.User != "" && errors.Is(err, host.ErrUnknownAccount)
}

func (t *cronTask) withBackup(table *conffile.File, change *converge.Change) *converge.Change {
	if !t.Backup {
		return change
	}
	backup := converge.Step{Effect: converge.Passive, Do: func() error {
		copied, err := os.CreateTemp(t.call.Host.TempDir(), "crontab")
		if err != nil {
			return fmt.Errorf("cannot back up the cron table: %w", err)
		}
		t.call.Result["backup_file"] = copied.Name()
		_, err = copied.Write(table.Old.Content)
		return errors.Join(err, copied.Close())
	}}
	change.Steps = append([]converge.Step{backup}, change.Steps...)
	return change
}
