// Package fileattr is what the modules that write files share: owner, group, mode, SELinux context
// and inode flags, and the replacement of a file with backup and validation.
//
// Nothing here follows a symbolic link at the end of a path. For `follow`, pass Follow(path).
package fileattr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/account"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// WithOptions returns a module's own options followed by those that FromCall reads.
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

// Wanted is the attributes that a task asks for. Its zero value asks for nothing.
type Wanted struct {
	// Mode is nil where the task sets none.
	Mode         *Mode
	UnsafeWrites bool

	owner, group *identity
	context      [contextParts]string
	// fixedLabelTypes are the file systems whose files all carry their mount point's context.
	fixedLabelTypes []string
	flags           *flagChange
}

// FromCall reads the options of WithOptions. A bad value is an error here, before anything is touched.
func FromCall(call *module.Call) (Wanted, error) {
	return FromCallWithMode(call, call.Args.Value("mode"))
}

// FromCallWithMode is FromCall with another value in place of the `mode` option's.
func FromCallWithMode(call *module.Call, mode any) (wanted Wanted, err error) {
	args := call.Args
	wanted.UnsafeWrites = args.Bool("unsafe_writes")
	if wanted.Mode, err = ParseMode(mode); err != nil {
		return wanted, err
	}
	if wanted.flags, err = parseFlags(args.String("attributes")); err != nil {
		return wanted, err
	}
	if args.Has("owner") {
		wanted.owner = lookUp("chown failed: failed to look up user", args.String("owner"), func(name string) (int, error) {
			user, err := account.UserByName(name)
			return user.UID, err
		})
	}
	if args.Has("group") {
		wanted.group = lookUp("chgrp failed: failed to look up group", args.String("group"), func(name string) (int, error) {
			group, err := account.GroupByName(name)
			return group.GID, err
		})
	}
	if unknown := wanted.Unknown(); unknown != nil && !call.Check {
		return wanted, unknown
	} else if unknown != nil {
		call.Warn("%v. A real run fails unless an earlier task creates it.", unknown)
	}
	if call.Check {
		wanted.warnOfUnusedNumbers(call)
	}
	for i, name := range []string{"seuser", "serole", "setype", "selevel"} {
		wanted.context[i] = args.String(name)
	}
	types, _ := option.Convert(option.List, call.Settings.Get("selinux_special_fs"))
	list, _ := types.([]any)
	for _, name := range list {
		wanted.fixedLabelTypes = append(wanted.fixedLabelTypes, strings.TrimSpace(value.Str(name)))
	}
	return wanted, nil
}

// warnOfUnusedNumbers points out a number that no account has. A real run takes it, but it is often a mistake.
func (w Wanted) warnOfUnusedNumbers(call *module.Call) {
	if w.owner != nil && w.owner.numeric {
		if _, err := account.UserByID(w.owner.id); errors.Is(err, account.ErrUnknown) {
			call.Warn("failed to look up user with uid %d. A real run still makes that number the owner.", w.owner.id)
		}
	}
	if w.group != nil && w.group.numeric {
		if _, err := account.GroupByID(w.group.id); errors.Is(err, account.ErrUnknown) {
			call.Warn("failed to look up group with gid %d. A real run still makes that number the group.", w.group.id)
		}
	}
}

// Ownership returns only the owner and group of w.
func (w Wanted) Ownership() Wanted { return Wanted{owner: w.owner, group: w.group} }

// Unknown returns the error for an owner or group that does not exist, which check mode lets pass.
func (w Wanted) Unknown() error {
	for _, who := range []*identity{w.owner, w.group} {
		if who != nil && who.err != nil {
			return who.err
		}
	}
	return nil
}

// identity is a user or a group, or why it could not be found.
type identity struct {
	name string
	id   int
	err  error
	// numeric reports that the task gave the number, not a name.
	numeric bool
}

func lookUp(failure, name string, byName func(string) (int, error)) *identity {
	if id, err := strconv.ParseUint(strings.TrimSpace(name), 10, 32); err == nil {
		return &identity{name: name, id: int(id), numeric: true}
	}
	id, err := byName(name)
	if errors.Is(err, account.ErrUnknown) {
		err = fmt.Errorf("%s %s", failure, name)
	}
	return &identity{name: name, id: id, err: err}
}

func (who *identity) differsFrom(id uint32) bool {
	return who != nil && (who.err != nil || uint32(who.id) != id)
}

// shown is the number, or the name of an account that has none yet.
func (who *identity) shown() any {
	if who.err != nil {
		return who.name
	}
	return uint32(who.id)
}
