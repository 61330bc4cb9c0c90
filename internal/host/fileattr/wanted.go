// Package fileattr reads and sets a file's owner, group, mode, SELinux context and inode flags.
// It also replaces a file, with backup and validation.
//
// Nothing here follows a symbolic link at the end of a path. For `follow`, pass Follow(path).
package fileattr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gopack/internal/host"
)

// Spec holds attributes as a user writes them. What is nil or empty is left alone.
type Spec struct {
	// Mode is a number, octal digits or a symbolic mode.
	Mode any
	// Owner and Group are names or numbers.
	Owner, Group *string
	// Context holds the SELinux user, role, type and level.
	Context [contextParts]string
	// FixedLabelTypes are the file systems whose files all carry their mount point's context.
	FixedLabelTypes []string
	// Flags are inode flags as chattr spells them.
	Flags        string
	UnsafeWrites bool
}

// Wanted is the attributes that a task asks for. Its zero value asks for nothing.
type Wanted struct {
	// Mode is nil where the task sets none.
	Mode         *Mode
	UnsafeWrites bool

	host         *host.Host
	owner, group *identity
	context      [contextParts]string
	// fixedLabelTypes are the file systems whose files all carry their mount point's context.
	fixedLabelTypes []string
	flags           *flagChange
}

// Resolve reads the Spec. An owner or group that does not exist is not an error here. Wanted.Unknown reports it.
func (s Spec) Resolve(h *host.Host) (wanted Wanted, err error) {
	wanted = Wanted{host: h, UnsafeWrites: s.UnsafeWrites, context: s.Context, fixedLabelTypes: s.FixedLabelTypes}
	if wanted.Mode, err = ParseMode(h, s.Mode); err != nil {
		return wanted, err
	}
	if s.Owner != nil {
		wanted.owner = lookUp("chown failed: failed to look up user", *s.Owner, func(name string) (int, error) {
			user, err := h.UserByName(name)
			return user.UID, err
		})
	}
	if s.Group != nil {
		wanted.group = lookUp("chgrp failed: failed to look up group", *s.Group, func(name string) (int, error) {
			group, err := h.GroupByName(name)
			return group.GID, err
		})
	}
	wanted.flags, err = parseFlags(s.Flags)
	return wanted, err
}

// WarnOfUnusedNumbers points out a number that no account has. A real run takes it, but it is often a mistake.
func (w Wanted) WarnOfUnusedNumbers(warn func(format string, args ...any)) {
	if w.owner != nil && w.owner.numeric {
		if _, err := w.host.UserByID(w.owner.id); errors.Is(err, host.ErrUnknownAccount) {
			warn("failed to look up user with uid %d. A real run still makes that number the owner.", w.owner.id)
		}
	}
	if w.group != nil && w.group.numeric {
		if _, err := w.host.GroupByID(w.group.id); errors.Is(err, host.ErrUnknownAccount) {
			warn("failed to look up group with gid %d. A real run still makes that number the group.", w.group.id)
		}
	}
}

// Ownership returns only the owner and group of w.
func (w Wanted) Ownership() Wanted { return Wanted{owner: w.owner, group: w.group} }

// Unknown returns the error for an owner or group that does not exist. Check mode only warns of it.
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
	if errors.Is(err, host.ErrUnknownAccount) {
		err = fmt.Errorf("%s %s", failure, name)
	}
	return &identity{name: name, id: id, err: err}
}

func (who *identity) differsFrom(id uint32) bool {
	return who != nil && (who.err != nil || uint32(who.id) != id)
}

// diffValue is the account's number, or its name if it does not exist yet.
func (who *identity) diffValue() any {
	if who.err != nil {
		return who.name
	}
	return uint32(who.id)
}
