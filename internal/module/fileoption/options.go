// Package fileoption holds the options and return keys that Ansible gives every module that writes a file.
package fileoption

import (
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Backup and Validate are options of many modules that write a file. BackupFile is the return key of Backup.
var (
	Backup = option.Option{Name: "backup", Type: option.Bool, Default: false,
		Doc: "Keep a dated copy of the file beside it before changing it."}
	Validate = option.Option{Name: "validate",
		Doc: "A command that must accept the new content first. `%s` stands for a copy of it. No shell is involved."}
	BackupFile = module.Return{Name: "backup_file", Type: option.Str, When: "a backup was made", Doc: "Path of the backup."}
)

// WithOptions returns a module's own options followed by those of Options.
func WithOptions(own option.Table) option.Table {
	return slices.Concat(own, option.Table{
		{Name: "mode", Type: option.Raw, Doc: "Permissions, in octal (`'0644'`) or symbolic (`u=rw,go=r`) form. Unset, an existing file keeps its own and a new one follows the umask."},
		{Name: "owner", Doc: "Name or number of the owning user."},
		{Name: "group", Doc: "Name or number of the owning group."},
		{Name: "seuser", Doc: "SELinux user, or `_default` for the policy's."},
		{Name: "serole", Doc: "SELinux role, or `_default` for the policy's."},
		{Name: "setype", Doc: "SELinux type, or `_default` for the policy's."},
		{Name: "selevel", Doc: "SELinux level, or `_default` for the policy's."},
		{Name: "attributes", Aliases: []string{"attr"}, Doc: "Inode flags as `chattr` spells them: `+i` adds, `-i` removes, `i` sets exactly."},
		{Name: "unsafe_writes", Type: option.Bool, Default: false, Env: []string{"ANSIBLE_UNSAFE_WRITES"},
			Doc: "Overwrite in place a file that cannot be replaced by renaming, such as a bind mount. A kill can then leave it cut short."},
	})
}

// Options is embedded in the options of a module whose table comes from WithOptions.
type Options struct {
	Mode                            any
	Owner, Group                    *string
	SEUser, SERole, SEType, SELevel string
	Attributes                      string
	UnsafeWrites                    bool
}

// Wanted returns the attributes that the task asks for. A bad value is an error here, before anything is touched.
func (o Options) Wanted(call *module.Call) (fileattr.Wanted, error) {
	spec := fileattr.Spec{
		Mode: o.Mode, Owner: o.Owner, Group: o.Group, Flags: o.Attributes, UnsafeWrites: o.UnsafeWrites,
		Context: [...]string{o.SEUser, o.SERole, o.SEType, o.SELevel},
	}
	types, _ := option.Convert(option.List, call.Settings.Get("selinux_special_fs"))
	list, _ := types.([]any)
	for _, name := range list {
		spec.FixedLabelTypes = append(spec.FixedLabelTypes, strings.TrimSpace(value.Str(name)))
	}
	wanted, err := spec.Resolve(call.Host)
	if err != nil {
		return wanted, err
	}
	if !call.Check {
		return wanted, wanted.Unknown()
	}
	if unknown := wanted.Unknown(); unknown != nil {
		call.Warn("%v. A real run fails unless an earlier task creates it.", unknown)
	}
	wanted.WarnOfUnusedNumbers(call.Warn)
	return wanted, nil
}

// FromCall is the former way. Use Options.Wanted.
func FromCall(call *module.Call) (fileattr.Wanted, error) {
	return FromCallWithMode(call, call.Args.Value("mode"))
}

// FromCallWithMode is the former way. Use Options.Wanted.
func FromCallWithMode(call *module.Call, mode any) (fileattr.Wanted, error) {
	options, _ := option.Read[Options](call.Args)
	options.Mode = mode
	return options.Wanted(call)
}
