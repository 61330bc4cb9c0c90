package system

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// Timezone stands in for community.general.timezone.
var Timezone = &module.Module{
	Name: "timezone", Peers: []string{"community.general.timezone"}, InterpreterOnly: true,
	Summary:     "Set the time zone",
	Description: []string{"Uses `timedatectl` where that works. Elsewhere it links `/etc/localtime` and edits the distribution's own file."},
	Options: option.Table{
		{Name: "name", Doc: "A zone below `/usr/share/zoneinfo`, such as `Europe/Berlin`."},
		{Name: "hwclock", Aliases: []string{"rtc"}, Choices: []string{"local", "UTC"}, Doc: "Which time the hardware clock keeps."},
	},
	Rules: []option.Rule{option.OneOf("hwclock", "name")},
	Examples: `
- name: Log in UTC
  community.general.timezone:
    name: Etc/UTC
`,
	Logic: module.Converges(setTimezone),
}

const (
	zoneFolder  = "/usr/share/zoneinfo/"
	localtime   = "/etc/localtime"
	unknownZone = "n/a"
)

type timezoneTask struct {
	Name, HWClock *string

	call *module.Call
	host *host.Host
	// before and after hold the task's options, and messages says what is done about them.
	before, after map[string]string
	messages      []string
}

func setTimezone(call *module.Call, t *timezoneTask) error {
	t.call, t.host = call, call.Host
	if t.Name != nil {
		zone, err := os.ReadFile(t.host.Path(zoneFolder + *t.Name))
		if err != nil || !filepath.IsLocal(*t.Name) || !bytes.HasPrefix(zone, []byte("TZif")) {
			return fmt.Errorf("given timezone %q is not available: %s has no such zone. Is tzdata installed?", *t.Name, zoneFolder) //nolint:staticcheck // It ends with a question.
		}
	}
	resource := converge.Resource{Kind: "time zone", Scope: "timezone", Plan: t.plan, Undoers: []converge.AnyUndoer{file.Undoer}}
	if _, err := call.Converge(resource); err != nil {
		return err
	}
	// Plays read this key without --diff too.
	call.Result["diff"] = converge.Diff{Before: t.before, After: t.after}
	if len(t.messages) > 0 && !call.Check {
		call.Result["msg"] = strings.Join(t.messages, "\n")
	}
	return nil
}

func (t *timezoneTask) plan() (*converge.Change, error) {
	t.before, t.after, t.messages = map[string]string{}, map[string]string{}, nil
	change := &converge.Change{}
	if t.HWClock != nil {
		t.before["hwclock"], t.after["hwclock"] = "UTC", *t.HWClock
		if slices.Contains(strings.Fields(readSetting(t.host, "/etc/adjtime")), "LOCAL") {
			t.before["hwclock"] = "local"
		}
	}
	if t.Name != nil {
		t.before["name"], t.after["name"] = t.linkedZone(), *t.Name
	}
	clockDiffers, zoneDiffers := t.before["hwclock"] != t.after["hwclock"], t.before["name"] != t.after["name"]
	if systemd.Booted(t.host) && !clockDiffers && !zoneDiffers {
		return nil, nil
	}
	// Many containers have the program but not the service behind it.
	if _, err := t.host.Run(command("timedatectl", "status")); err != nil {
		return change, t.planFiles(change, clockDiffers, zoneDiffers)
	}
	if clockDiffers {
		t.addCommand(change, "timedatectl", "set-local-rtc", map[string]string{"local": "yes", "UTC": "no"}[*t.HWClock])
	}
	if zoneDiffers {
		t.addCommand(change, "timedatectl", "set-timezone", *t.Name)
	}
	return change, nil
}

// linkedZone returns the zone that /etc/localtime stands for.
func (t *timezoneTask) linkedZone() string {
	path := t.host.Path(localtime)
	if !fileattr.Taken(path) && systemd.Booted(t.host) {
		return "UTC"
	}
	if target, err := os.Readlink(path); err == nil {
		if _, zone, found := strings.Cut(target, "/zoneinfo/"); found && fileattr.Exists(path) {
			return zone
		}
		return unknownZone
	}
	// A copy has no name, so it can only be compared.
	copied, _ := os.ReadFile(path)
	if wanted, _ := os.ReadFile(t.host.Path(zoneFolder + *t.Name)); bytes.Equal(copied, wanted) {
		return *t.Name
	}
	return unknownZone
}

func (t *timezoneTask) addCommand(change *converge.Change, argv ...string) {
	change.Steps = append(change.Steps, converge.Command(t.host, "", command(argv...)))
	path, _ := t.host.Find(argv[0])
	t.messages = append(t.messages, fmt.Sprintf("executed `%s %s`", path, strings.Join(argv[1:], " ")))
}

// planFiles is for a host without timedated.
func (t *timezoneTask) planFiles(change *converge.Change, clockDiffers, zoneDiffers bool) error {
	if t.Name != nil {
		if err := t.planZoneFile(change); err != nil {
			return err
		}
	}
	if zoneDiffers {
		change.Add("", func() error {
			return safefile.ReplaceWithLink(t.host.Path(localtime), func(name string) error {
				return os.Symlink(t.host.Path(zoneFolder+*t.Name), name)
			})
		})
	}
	if !clockDiffers {
		return nil
	}
	utc, flag := "UTC=yes", "--utc"
	if *t.HWClock == "local" {
		utc, flag = "UTC=no", "--localtime"
	}
	// hwclock writes /etc/adjtime. The boot scripts of older systems read one of these files too.
	for _, path := range []string{"/etc/default/rcS", "/etc/conf.d/hwclock", "/etc/sysconfig/clock"} {
		if path = t.host.Path(path); fileattr.Exists(path) {
			change.Then = func() (*converge.Change, error) {
				conf, err := conffile.Read(path)
				if err != nil {
					return nil, err
				}
				conf.Set(assigns("UTC"), utc)
				return t.planFile(conf)
			}
		}
	}
	t.addCommand(change, "hwclock", "--systohc", flag)
	return t.call.Require("hwclock")
}

// planZoneFile names the zone in the file that the distribution's own scripts read.
func (t *timezoneTask) planZoneFile(change *converge.Change) error {
	sysconfig := fileattr.IsDir(t.host.Path("/etc/sysconfig")) && !t.host.Has("dpkg-reconfigure")
	path := "/etc/timezone"
	if sysconfig {
		path = "/etc/sysconfig/clock"
	}
	conf, err := conffile.Read(t.host.Path(path))
	if err != nil {
		return err
	}
	isZone, zoneOf, line := isPlainSetting, strings.TrimSpace, *t.Name
	if sysconfig {
		key := "ZONE"
		if conf.Index(assigns("TIMEZONE")) >= 0 {
			key = "TIMEZONE"
		}
		isZone, zoneOf, line = assigns(key), assigned, key+`="`+*t.Name+`"`
	}
	named := unknownZone
	if i := conf.Index(isZone); i >= 0 {
		named = zoneOf(conf.Lines[i].Text)
	}
	if named == *t.Name {
		return nil
	}
	t.before["name"] = named
	conf.Set(isZone, line)
	written, err := t.planFile(conf)
	change.Include(written)
	return err
}

// planFile leaves the file out of the diff, which shows the task's options.
func (t *timezoneTask) planFile(conf *conffile.File) (*converge.Change, error) {
	change, err := conf.Plan(t.host, file.File{Undoable: true})
	if err != nil {
		return nil, err
	}
	return &converge.Change{Steps: change.Steps}, nil
}
