// Package account looks up users and groups. A static binary cannot load NSS modules, so a name
// that /etc lacks (CoreOS keeps system users in /usr; others come from LDAP) is asked of getent.
package account

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"gopack/internal/program"
)

// ErrUnknown is wrapped by the error for a user or group that does not exist.
var ErrUnknown = errors.New("does not exist")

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
func UserByName(name string) (User, error) { return findUser(nameField, name) }

// UserByID looks a user up by number.
func UserByID(uid int) (User, error) { return findUser(idField, strconv.Itoa(uid)) }

// GroupByName looks a group up by name.
func GroupByName(name string) (Group, error) { return findGroup(nameField, name) }

// GroupByID looks a group up by number.
func GroupByID(gid int) (Group, error) { return findGroup(idField, strconv.Itoa(gid)) }

// Home returns $HOME, or else the running user's home.
func Home() (string, error) {
	if home := os.Getenv("HOME"); home != "" {
		return home, nil
	}
	user, err := UserByID(os.Getuid())
	return user.Home, err
}

func findUser(field int, key string) (User, error) {
	entry := find("passwd", 7, field, key)
	if entry == nil {
		return User{}, fmt.Errorf("user %s %w", key, ErrUnknown)
	}
	uid, uidErr := strconv.Atoi(entry[2])
	gid, gidErr := strconv.Atoi(entry[3])
	user := User{Name: entry[0], Password: entry[1], UID: uid, GID: gid, Comment: entry[4], Home: entry[5], Shell: entry[6]}
	return user, errors.Join(uidErr, gidErr)
}

func findGroup(field int, key string) (Group, error) {
	entry := find("group", 4, field, key)
	if entry == nil {
		return Group{}, fmt.Errorf("group %s %w", key, ErrUnknown)
	}
	gid, err := strconv.Atoi(entry[2])
	members := strings.FieldsFunc(entry[3], func(r rune) bool { return r == ',' })
	return Group{Name: entry[0], GID: gid, Members: members}, err
}

func find(database string, width, field int, key string) []string {
	search := func(text string) []string {
		for line := range strings.SplitSeq(text, "\n") {
			if entry := strings.Split(line, ":"); len(entry) == width && entry[field] == key && !strings.HasPrefix(line, "#") {
				return entry
			}
		}
		return nil
	}
	// A missing file or a missing getent is a database with no such entry.
	local, _ := os.ReadFile("/etc/" + database)
	if entry := search(string(local)); entry != nil {
		return entry
	}
	output, _ := program.Command{Argv: []string{"getent", database, "--", key}, Timeout: time.Minute}.Run(context.Background())
	return search(output.Stdout)
}
