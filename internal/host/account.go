package host

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// ErrUnknownAccount is wrapped by the error for a user or group that does not exist.
var ErrUnknownAccount = errors.New("does not exist")

// User is an entry of the passwd database.
type User struct {
	Name, Password       string
	UID, GID             int
	Comment, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name    string
	GID     int
	Members []string
}

const (
	nameField = 0
	idField   = 2
)

// UserByName looks a user up by name.
func (h *Host) UserByName(name string) (User, error) { return h.findUser(nameField, name) }

// UserByID looks a user up by number.
func (h *Host) UserByID(uid int) (User, error) { return h.findUser(idField, strconv.Itoa(uid)) }

// GroupByName looks a group up by name.
func (h *Host) GroupByName(name string) (Group, error) { return h.findGroup(nameField, name) }

// GroupByID looks a group up by number.
func (h *Host) GroupByID(gid int) (Group, error) { return h.findGroup(idField, strconv.Itoa(gid)) }

func (h *Host) findUser(field int, key string) (User, error) {
	entry := h.findAccount("passwd", 7, field, key)
	if entry == nil {
		return User{}, fmt.Errorf("user %s %w", key, ErrUnknownAccount)
	}
	uid, uidErr := strconv.Atoi(entry[2])
	gid, gidErr := strconv.Atoi(entry[3])
	user := User{Name: entry[0], Password: entry[1], UID: uid, GID: gid, Comment: entry[4], Home: entry[5], Shell: entry[6]}
	return user, errors.Join(uidErr, gidErr)
}

func (h *Host) findGroup(field int, key string) (Group, error) {
	entry := h.findAccount("group", 4, field, key)
	if entry == nil {
		return Group{}, fmt.Errorf("group %s %w", key, ErrUnknownAccount)
	}
	gid, err := strconv.Atoi(entry[2])
	members := strings.FieldsFunc(entry[3], func(r rune) bool { return r == ',' })
	return Group{Name: entry[0], GID: gid, Members: members}, err
}

// findAccount asks getent for a name that /etc lacks, because a static binary cannot load NSS modules.
// CoreOS keeps its system users in /usr, and others come from LDAP.
func (h *Host) findAccount(database string, width, field int, key string) []string {
	search := func(text string) []string {
		for line := range strings.SplitSeq(text, "\n") {
			if entry := strings.Split(line, ":"); len(entry) == width && entry[field] == key && !strings.HasPrefix(line, "#") {
				return entry
			}
		}
		return nil
	}
	// A missing file or a missing getent is a database with no such entry.
	local, _ := os.ReadFile(h.Path("/etc/" + database))
	if entry := search(string(local)); entry != nil {
		return entry
	}
	output, _ := h.Run(Command{Argv: []string{"getent", database, "--", key}, Timeout: time.Minute})
	return search(output.Stdout)
}
