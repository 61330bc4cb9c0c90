package accounts

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/safefile"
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

// fileEntries reads a database's file. A file that is missing or that we may not read has no entries.
func fileEntries(h *host.Host, path string) [][]string {
	data, _ := os.ReadFile(h.Path(path))
	return entries(string(data))
}

func entryNamed(all [][]string, name string) []string {
	if at := slices.IndexFunc(all, func(entry []string) bool { return entry[0] == name }); at >= 0 {
		return all[at]
	}
	return nil
}

func getent(h *host.Host, words ...string) [][]string {
	output, _ := h.Run(host.Command{Argv: append([]string{"getent"}, words...), Timeout: time.Minute})
	return entries(output.Stdout)
}

// shadowOf returns a user's shadow entry. A number that is unset becomes -1, which is how the tools write it.
func shadowOf(h *host.Host, user host.User) []string {
	found := entryNamed(fileEntries(h, shadowFile), user.Name)
	if found == nil {
		found = entryNamed(getent(h, "shadow", user.Name), user.Name)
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
func groupsOf(h *host.Host, user string) (names []string) {
	for _, entry := range slices.Concat(fileEntries(h, groupFile), getent(h, "group")) {
		if slices.Contains(strings.Split(entry[groupMembers], ","), user) && !slices.Contains(names, entry[0]) {
			names = append(names, entry[0])
		}
	}
	return names
}

// findGroup looks a group up by number or name.
func findGroup(h *host.Host, key string) (host.Group, error) {
	if gid, err := strconv.Atoi(key); err == nil {
		if group, err := h.GroupByID(gid); err == nil {
			return group, nil
		}
	}
	group, err := h.GroupByName(key)
	if err != nil {
		// Playbooks match on the builtin's spelling.
		err = fmt.Errorf("%s %s does not exist", "Group", key)
	}
	return group, err
}

// checkUnused refuses a number that another entry of the file has.
func checkUnused(h *host.Host, path, name string, id int64) error {
	for _, entry := range fileEntries(h, path) {
		if entry[idField] == fmt.Sprint(id) && entry[0] != name {
			return fmt.Errorf("the number %d already belongs to %s in %s", id, entry[0], path)
		}
	}
	return nil
}

// setFields edits the entries whose field `by` is key, for the changes that BusyBox has no program for.
// It reports whether it found such an entry.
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

// addEdit adds a step that sets fields of the account's entry, if there are any to set.
func (a *account) addEdit(path string, fields map[int]string) {
	if len(fields) == 0 {
		return
	}
	a.addStep(func() error {
		found, err := setFields(a.host.Path(path), 0, a.Name, fields)
		if err == nil && !found {
			err = fmt.Errorf("cannot change %s: it has no entry in %s", a.Name, path)
		}
		return err
	})
}
