package system

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// Mount stands in for ansible.posix.mount.
var Mount = &module.Module{
	Name: "mount", Peers: []string{"ansible.posix.mount"}, InterpreterOnly: true,
	Summary:     "Mount a file system, now and at boot",
	Description: []string{"Keeps a line in `/etc/fstab` and runs `mount` or `umount`. If that fails, the line and the mount are put back."},
	Options: option.Table{
		{Name: "path", Aliases: []string{"name"}, Type: option.Path, Required: true, Doc: "The mount point, or `none` for swap."},
		{Name: "state", Required: true, Choices: []string{"absent", "absent_from_fstab", "mounted", "present", "unmounted", "remounted", "ephemeral"},
			Doc: "`present` and `absent_from_fstab` change only the file. `ephemeral`, `unmounted` and `remounted` change only the mount. " +
				"`mounted` does both. `absent` removes the line, and with it the mount and the empty mount point."},
		{Name: "src", Type: option.Path, Doc: "The device, share or folder to mount."},
		{Name: "fstype", Doc: "The type of the file system."},
		{Name: "opts", Doc: "Mount options with commas between them. Unset, they are `defaults`."},
		{Name: "opts_no_log", Type: option.Bool, Default: false, Doc: "Keep `opts` out of the result and the diff."},
		{Name: "boot", Type: option.Bool, Default: true, Doc: "Mount at boot. False adds `noauto` to the options."},
		{Name: "dump", Default: "0", Doc: "The line's fifth field."},
		{Name: "passno", Default: "0", Doc: "The line's sixth field: when `fsck` checks the file system."},
		{Name: "fstab", Doc: "The file to use in place of `/etc/fstab`."},
		{Name: "backup", Type: option.Bool, Default: false, Doc: "Keep a dated copy of that file before changing it."},
	},
	Rules: []option.Rule{
		option.NeedsIf("state", "mounted", "src", "fstype"), option.NeedsIf("state", "present", "src", "fstype"),
		option.NeedsIf("state", "ephemeral", "src", "fstype"),
	},
	Examples: `
- name: Mount the data disk
  ansible.posix.mount:
    path: /srv/data
    src: LABEL=data
    fstype: ext4
    opts: noatime
    state: mounted
`,
	Returns: []module.Return{
		{Name: "name", Type: option.Str, Doc: "The mount point."},
		{Name: "src", Type: option.Str, When: "it is set", Doc: "The `src` option."},
		{Name: "fstype", Type: option.Str, When: "it is set", Doc: "The `fstype` option."},
		{Name: "opts", Type: option.Str, Doc: "The mount options."},
		{Name: "boot", Type: option.Str, Doc: "`yes` or `no`."},
		{Name: "dump", Type: option.Str, Doc: "The `dump` option."},
		{Name: "passno", Type: option.Str, Doc: "The `passno` option."},
		{Name: "fstab", Type: option.Str, Doc: "The file's path."},
		{Name: "backup_file", Type: option.Str, Doc: "The path of the backup, or nothing."},
	},
	Logic: module.Converges(manageMount),
}

type mountTask struct {
	Path, State, Src, FSType, Dump, PassNo, Fstab string
	Opts                                          *string
	OptsNoLog, Boot, Backup                       bool

	call *module.Call
	host *host.Host
	// options are Opts with their default, and with noauto.
	options string
}

func manageMount(call *module.Call, t *mountTask) error {
	t.call, t.host, t.options = call, call.Host, *cmp.Or(t.Opts, new("defaults"))
	if t.OptsNoLog && t.Opts != nil {
		call.Hide(*t.Opts)
	}
	if err := t.checkFields(); err != nil {
		return err
	}
	boot := "yes"
	if !t.Boot {
		boot, t.options = "no", t.options+",noauto"
	} else if slices.Contains(strings.Split(t.options, ","), "noauto") {
		call.Warn("%s is not mounted at boot, because opts has noauto.", t.Path)
	}
	for key, text := range map[string]string{
		"name": t.Path, "src": t.Src, "fstype": t.FSType, "opts": t.options, "boot": boot, "dump": t.Dump, "passno": t.PassNo, "fstab": t.fstabPath(),
	} {
		if text != "" {
			call.Result[key] = text
		}
	}
	call.Result["backup_file"] = ""
	resource := file.Resource(fileattr.Follow(t.fstabPath()), t.plan)
	resource.Undoers = append(resource.Undoers, t.undoer())
	_, err := call.Converge(resource)
	return err
}

func (t *mountTask) fstabPath() string { return cmp.Or(t.Fstab, t.host.Path("/etc/fstab")) }

func (t *mountTask) plan() (*converge.Change, error) {
	if t.State == "remounted" {
		return converge.Do(func() error { return t.remount("Error remounting") }), nil
	}
	mounted, err := findMount(t.host, t.Path)
	switch {
	case err != nil && t.State != "present" && t.State != "absent_from_fstab":
		return nil, err
	case t.State == "unmounted" && mounted == nil:
		return nil, nil
	case t.State == "unmounted":
		return converge.Do(t.unmount), nil
	case t.State == "ephemeral":
		return t.planEphemeral(mounted)
	}
	change, err := t.planFstab()
	if err != nil {
		return nil, err
	}
	switch edited := len(change.Steps) > 0; {
	case t.State == "absent" && edited:
		if mounted != nil {
			change.Add("", t.unmount)
		}
		t.planRemoveMountPoint(change)
	case t.State == "mounted" && mounted == nil:
		change.Steps = slices.Insert(change.Steps, 0, t.prepare(false))
		change.Add("", func() error { return t.run("Error mounting", t.mountCommand()) })
	case t.State == "mounted" && edited:
		change.Steps = slices.Insert(change.Steps, 0, t.prepare(true))
		change.Add("", func() error { return t.remount("Error mounting") })
	}
	return change, nil
}

func (t *mountTask) planFstab() (*converge.Change, error) {
	fstab, err := conffile.Read(t.fstabPath())
	if err != nil {
		return nil, err
	}
	t.editFstab(fstab)
	how := file.File{Secret: t.OptsNoLog, Undoable: t.State == "mounted" || t.State == "absent"}
	if t.Backup {
		how.OnBackup = func(name string) { t.call.Result["backup_file"] = name }
	}
	return fstab.Plan(t.host, how)
}

func (t *mountTask) planEphemeral(mounted *mountEntry) (*converge.Change, error) {
	switch {
	case mounted == nil:
		return &converge.Change{Steps: []converge.Step{t.prepare(false), {Do: func() error { return t.run("Error mounting", t.mountCommand()) }}}}, nil
	case !mounted.comesFrom(t.host, t.Src):
		return nil, fmt.Errorf("Ephemeral mount point is already mounted with a different source: %s has %s. Unmount it first", t.Path, mounted.source) //nolint:staticcheck // The peer's wording.
	case mounted.has(t.options):
		return nil, nil
	}
	return converge.Do(func() error {
		// A mount that is not in fstab could not be put back, so it is never unmounted here.
		if err := t.run("Error mounting", t.mountCommand("-o", "remount")); err != nil {
			return err
		}
		// The kernel spells some options in its own way.
		if now, _ := findMount(t.host, t.Path); now != nil && *now == *mounted {
			return converge.ErrUnchanged
		}
		return nil
	}), nil
}

// planRemoveMountPoint fails only after the change is complete, so a folder that is not empty does not bring the line back.
func (t *mountTask) planRemoveMountPoint(change *converge.Change) {
	if !filepath.IsAbs(t.Path) || !fileattr.IsDir(t.Path) {
		return
	}
	var failure error
	change.Add("", func() error {
		if err := syscall.Rmdir(t.Path); err != nil {
			failure = fmt.Errorf("Error rmdir %s: %w", t.Path, err) //nolint:staticcheck // The peer's wording.
		}
		return nil
	})
	change.Then = func() (*converge.Change, error) { return nil, failure }
}

func (t *mountTask) mountCommand(flags ...string) []string {
	argv := append([]string{"mount"}, flags...)
	if t.State != "ephemeral" {
		if t.Fstab != "" && t.Fstab != "/etc/fstab" {
			argv = append(argv, "-T", t.Fstab)
		}
		return append(argv, "--", t.Path)
	}
	if t.options != "defaults" {
		argv = append(argv, "-o", t.options)
	}
	return append(argv, "-t", t.FSType, "--", t.Src, t.Path)
}

func (t *mountTask) unmount() error {
	return t.run("Error unmounting", []string{"umount", "--", t.Path})
}

// remount unmounts and mounts again if the options cannot be changed in place.
func (t *mountTask) remount(failure string) error {
	if t.State == "remounted" && t.options != "defaults" {
		// Mounting again would take the options from fstab, and not those of the task.
		return t.run("Options were specified with remounted, but the remount command failed for", t.mountCommand("-o", "remount,"+t.options))
	}
	refused := t.run(failure, t.mountCommand("-o", "remount"))
	if refused == nil {
		return nil
	}
	if err := t.unmount(); err != nil {
		return errors.Join(refused, err)
	}
	err := t.run(failure, t.mountCommand())
	if t.State == "remounted" {
		return converge.LeftChanged(err)
	}
	return err
}

func (t *mountTask) run(failure string, argv []string) error {
	output, err := t.host.Run(changing(argv...))
	if exited(err) {
		return fmt.Errorf("%s %s: %s", failure, t.Path, output.Reason())
	}
	return err
}

// mountBefore is what the journal holds about a mount point.
type mountBefore struct {
	Path string `json:"path"`
	// Missing lists the folders that did not exist, the deepest first.
	Missing []string `json:"missing,omitempty"`
	// Mount is the command that mounts it again, if it was mounted.
	Mount []string `json:"mount,omitempty"`
}

// prepare makes the mount point. It is the first step, so it is undone last, when the old fstab is back.
func (t *mountTask) prepare(wasMounted bool) converge.Step {
	before := mountBefore{Path: t.host.Abs(t.Path)}
	for dir := before.Path; !fileattr.Taken(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		before.Missing = append(before.Missing, dir)
	}
	if wasMounted {
		before.Mount = t.mountCommand()
	}
	return converge.Step{Undo: t.undoer().Saving(before), Do: func() error {
		if len(before.Missing) == 0 {
			return converge.ErrUnchanged
		}
		return os.MkdirAll(t.Path, 0o777)
	}}
}

func (t *mountTask) undoer() converge.Undoer[mountBefore] {
	return converge.Undoer[mountBefore]{Kind: "mount", Undo: func(before mountBefore) (string, error) {
		for _, dir := range before.Missing {
			_ = syscall.Rmdir(dir)
		}
		if mounted, err := findMount(t.host, before.Path); before.Mount == nil || mounted != nil || err != nil {
			return "", nil
		}
		if _, err := t.host.Run(changing(before.Mount...)); err != nil {
			return "", converge.LeftChanged(fmt.Errorf("%s could not be mounted again: %w", before.Path, err))
		}
		return before.Path + " is mounted again", nil
	}}
}
