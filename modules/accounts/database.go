package accounts

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	thehost "gopack/internal/host"

	"gopack/internal/host/safefile"
	"gopack/internal/program"
)

const (
	passwdFile = "/etc/passwd"
	groupFile  = "/etc/group"
	shadowFile = "/etc/shadow"
)

// Positions of fields in the databases' entries.
const (
	idField = 2

	passwdGID, passwdComment, passwdHome, passwdShell = 3, 4, 5, 6
	groupMembers                                      = 3

	shadowHash, shadowMin, shadowMax, shadowWarn, shadowInactive, shadowExpires = 1, 3, 4, 5, 6, 7
	shadowWidth                                                                 = 9
)

func entries(text string) (all [][]string) {
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.Split(line, ":"); len(fields) > groupMembers && line[0] != '#' {
			all = append(all, fields)
		}
	}
	return all
}

// fileEntries reads a database's file. One that is missing or closed to us has no entries.
func fileEntries(path string) [][]string {
	data, _ := os.ReadFile(path)
	return entries(string(data))
}

func named(all [][]string, name string) []string {
	if at := slices.IndexFunc(all, func(entry []string) bool { return entry[0] == name }); at >= 0 {
		return all[at]
	}
	return nil
}

func getent(ctx context.Context, words ...string) [][]string {
	output, _ := program.Command{Argv: append([]string{"getent"}, words...), Timeout: time.Minute}.Run(ctx)
	return entries(output.Stdout)
}

// shadowOf returns a user's shadow entry. Numbers that are unset read as -1, as the tools spell them.
func shadowOf(ctx context.Context, user thehost.User) []string {
	found := named(fileEntries(shadowFile), user.Name)
	if found == nil {
		found = named(getent(ctx, "shadow", user.Name), user.Name)
	}
	entry := make([]string, shadowWidth)
	copy(entry, found)
	if len(user.Password) > 1 {
		entry[shadowHash] = user.Password
	}
	for field := shadowMin; field <= shadowExpires; field++ {
		if entry[field] == "" {
			entry[field] = "-1"
		}
	}
	return entry
}

// groupsOf returns the groups that list the user as a member.
func groupsOf(ctx context.Context, user string) (names []string) {
	for _, entry := range slices.Concat(fileEntries(groupFile), getent(ctx, "group")) {
		if slices.Contains(strings.Split(entry[groupMembers], ","), user) && !slices.Contains(names, entry[0]) {
			names = append(names, entry[0])
		}
	}
	return names
}

// findGroup looks a group up by number or name.
func findGroup(key string) (thehost.Group, error) {
	if gid, err := strconv.Atoi(key); err == nil {
		if group, err := thehost.TODO().GroupByID(gid); err == nil {
			return group, nil
		}
	}
	group, err := thehost.TODO().GroupByName(key)
	if err != nil {
		// Playbooks match on the builtin's spelling.
		err = fmt.Errorf("%s %s does not exist", "Group", key)
	}
	return group, err
}

// checkUnused refuses a number that another entry of the file has.
func checkUnused(path, name, id string) error {
	for _, entry := range fileEntries(path) {
		if entry[idField] == id && entry[0] != name {
			return fmt.Errorf("the number %s already belongs to %s in %s", id, entry[0], path)
		}
	}
	return nil
}

// setFields edits the entries whose field `by` is key, for the changes that BusyBox has no program for.
// It reports whether there was one.
func setFields(path string, by int, key string, fields map[int]string) (found bool, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		entry := strings.Split(line, ":")
		if len(entry) <= by || entry[by] != key {
			continue
		}
		for field, text := range fields {
			if field >= len(entry) {
				return false, fmt.Errorf("line %d of %s has too few fields; repair it first", i+1, path)
			}
			entry[field] = text
		}
		lines[i], found = strings.Join(entry, ":"), true
	}
	if !found {
		return false, nil
	}
	return true, safefile.Write(path, []byte(strings.Join(lines, "\n")), 0o600)
}

// edit adds a step that sets fields of the named entry, if there are any to set.
func (w *work) edit(path, name string, fields map[int]string) {
	if len(fields) == 0 {
		return
	}
	w.do(func() error {
		found, err := setFields(path, 0, name, fields)
		if err == nil && !found {
			err = fmt.Errorf("cannot change %s: it has no entry in %s", name, path)
		}
		return err
	})
}
