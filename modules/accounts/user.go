package accounts

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
)

func manageUser(call *module.Call, t *userTask) error {
	if err := t.checkEffect(call); err != nil {
		return err
	}
	err := t.converge(call, "user", t.addSteps, t.moveUndoer())
	maps.Copy(call.Result, t.echoed)
	if err != nil || t.State == "absent" {
		return err
	}
	user, err := t.current()
	if user != nil && err == nil {
		t.report(*user)
	}
	return err
}

func (t *userTask) current() (*host.User, error) {
	return lookUp(&t.account, passwdFile, t.host.UserByName)
}

func (t *userTask) addSteps() error {
	t.echoed = nil
	user, err := t.current()
	switch {
	case err != nil, t.State == "absent" && user == nil:
		return err
	case t.State == "absent":
		t.echoed = module.Result{"force": t.Force, "remove": t.Remove}
		t.removeUser(*user)
		return nil
	}
	groups, err := t.wantedGroups()
	if err != nil {
		return err
	}
	if differs(t.UID, int64(valueOr(user, host.User{}).UID)) && !t.NonUnique {
		if err := checkUnused(t.host, passwdFile, t.Name, *t.UID); err != nil {
			return err
		}
	}
	if err := t.checkMinimumAge(user); err != nil {
		return err
	}
	if user == nil {
		t.echoed = module.Result{"system": t.System, "create_home": t.CreateHome}
		return t.addUser(groups)
	}
	t.echoed = module.Result{"append": t.Append, "move_home": t.MoveHome}
	if t.MoveHome && t.Home != nil {
		// The rest is planned after the move, so that its failure does not undo the move.
		if moves, err := t.addMove(homeMove{From: user.Home, To: *t.Home}); moves || err != nil {
			if !t.call.Check {
				t.change.Then = t.plan(t.addSteps)
			}
			return err
		}
	}
	return t.updateUser(*user, groups, fileattr.Taken(t.newUserMarker()))
}

// newUserMarker is a file that exists while a new user still waits for a password. Without it, a run
// killed after useradd would leave a user who never gets one under `update_password: on_create`.
func (t *userTask) newUserMarker() string { return t.host.Path("/etc/.gopack-new-user-" + t.Name) }

func (t *userTask) removeMarker() {
	if fileattr.Taken(t.newUserMarker()) {
		t.addStep(func() error { return os.Remove(t.newUserMarker()) })
	}
}

func (t *userTask) removeUser(user host.User) {
	// luserdel fails on a missing home, after it has removed the account.
	withHome := t.Remove && (t.tools != libuser || fileattr.Taken(user.Home))
	if t.tools == busyBox {
		t.addTool("deluser", when(withHome, "--remove-home"))
	} else {
		t.addTool(t.tool("userdel"), when(t.Force && t.tools == shadowUtils, "-f"), when(withHome, "-r"))
	}
	t.removeMarker()
}

// addUser makes the account. It is then updated like any other, which sets what useradd did not.
func (t *userTask) addUser(groups membership) error {
	argv, err := t.creationCommand(groups.primary)
	t.addStep(func() (err error) {
		if t.Password != nil {
			err = os.WriteFile(t.newUserMarker(), nil, 0o600)
		}
		if err == nil && t.CreateHome && t.Home != nil {
			err = os.MkdirAll(filepath.Dir(filepath.Clean(*t.Home)), 0o755)
		}
		if err == nil {
			err = t.run("", append(argv, t.Name)...)
		}
		if err == nil {
			return nil
		}
		if user, _ := t.current(); user != nil {
			return converge.LeftChanged(err)
		}
		_ = os.Remove(t.newUserMarker())
		return err
	})
	if !t.call.Check {
		t.change.Then = t.plan(func() error {
			user, err := t.host.UserByName(t.Name)
			if err != nil {
				return err
			}
			return t.updateUser(user, groups, true)
		})
	}
	return err
}

// creationCommand returns the command that adds the user, without the name at its end.
func (t *userTask) creationCommand(primary *host.Group) ([]string, error) {
	// Without a primary group the tools make one with the user's name, and fail if that exists.
	_, err := t.host.GroupByName(t.Name)
	nameTaken := primary == nil && err == nil
	if t.tools == busyBox {
		argv := slices.Concat([]string{"adduser", "-D"}, flag("-u", t.UID), flag("-g", t.Comment), flag("-h", t.Home), flag("-s", t.Shell),
			flag("-k", t.Skeleton), when(!t.CreateHome, "-H"), when(t.System, "-S"), when(nameTaken, "-G", t.Name))
		if primary != nil {
			argv = append(argv, "-G", primary.Name)
		}
		return argv, refuseOnBusyBox(map[string]bool{
			"seuser": t.SEUser != nil, "non_unique": t.NonUnique, "umask": t.Umask != nil, "uid_min": t.UIDMin != nil, "uid_max": t.UIDMax != nil,
		})
	}
	argv := slices.Concat([]string{t.tool("useradd")}, flag("-u", t.UID), when(t.UID != nil && t.NonUnique, "-o"), flag("-Z", t.SEUser),
		flag("-g", t.Group), flag("-c", t.Comment), flag("-d", t.Home), flag("-s", t.Shell), when(t.System, "-r"),
		when(!t.CreateHome, "-M"), when(t.CreateHome && !t.Local, "-m"), when(nameTaken && !t.Local, "-N"), when(nameTaken && t.Local, "-n"),
		override("UID_MIN", t.UIDMin), override("UID_MAX", t.UIDMax))
	if t.CreateHome {
		argv = slices.Concat(argv, flag("-k", t.Skeleton), override("UMASK", t.Umask))
	}
	return argv, nil
}

func (t *userTask) updateUser(user host.User, groups membership, isNew bool) error {
	target := user
	target.UID, target.Home = int(valueOr(t.UID, int64(user.UID))), valueOr(t.Home, user.Home)
	target.Comment, target.Shell = valueOr(t.Comment, user.Comment), valueOr(t.Shell, user.Shell)
	if groups.primary != nil {
		target.GID = groups.primary.GID
	}
	t.setPasswdEntry(user, target)
	t.setGroups(target.GID, groups.others)
	t.setShadow(user, isNew)
	if t.CreateHome && !t.meansNoHome(target.Home) && !fileattr.Taken(target.Home) {
		t.addStep(func() error { return createHome(t.host, target, valueOr(t.Skeleton, "")) })
	}
	if t.GenerateSSHKey {
		if err := t.generateKey(target); err != nil {
			return err
		}
	}
	t.removeMarker()
	return nil
}

// meansNoHome reports a path that system accounts have in place of a home. Before ansible-core 2.21 those are created too.
func (t *userTask) meansNoHome(path string) bool {
	return path == "" || (t.call.Core() >= 21 && slices.Contains([]string{"/nonexistent", "/dev/null", "/var/empty"}, path))
}

func (t *userTask) setPasswdEntry(user, target host.User) {
	if target == user {
		return
	}
	if t.MoveHome && filepath.Clean(target.Home) != filepath.Clean(user.Home) && (t.tools == libuser || fileattr.Taken(user.Home)) {
		t.call.Warn("The option move_home has no effect, because %s does not exist, or is not a folder.", user.Home)
	}
	if t.tools != busyBox {
		t.addTool(t.tool("usermod"), when(target.UID != user.UID, flag("-u", t.UID)...), when(target.UID != user.UID && t.NonUnique, "-o"),
			when(target.GID != user.GID, "-g", strconv.Itoa(target.GID)), when(target.Comment != user.Comment, "-c", target.Comment),
			when(target.Home != user.Home, "-d", target.Home), when(target.Shell != user.Shell, "-s", target.Shell))
		return
	}

	// The entry is changed last. Until then, it tells the next run that there is still work to do.
	if target.UID != user.UID || target.GID != user.GID {
		t.addStep(func() error { return chownHome(user, target) })
	}
	old, changed := passwdFields(user), passwdFields(target)
	maps.DeleteFunc(changed, func(field int, text string) bool { return old[field] == text })
	t.addEdit(passwdFile, changed)
}

func passwdFields(user host.User) map[int]string {
	return map[int]string{
		idField: strconv.Itoa(user.UID), passwdGID: strconv.Itoa(user.GID), passwdComment: user.Comment, passwdHome: user.Home, passwdShell: user.Shell,
	}
}

func (t *userTask) report(user host.User) {
	result := t.call.Result
	result["uid"], result["group"], result["comment"] = user.UID, user.GID, user.Comment
	result["home"], result["shell"] = user.Home, user.Shell
	if t.call.Core() >= 21 {
		primary, _ := t.host.GroupByID(user.GID)
		result["groups"] = strings.Join(without(groupsOf(t.host, user.Name), primary.Name), ",")
	} else if t.Groups != nil {
		result["groups"] = strings.Join(t.Groups, ",")
	}
	if t.Password != nil {
		result["password"] = "NOT_LOGGING_PASSWORD"
	}
	if t.GenerateSSHKey {
		t.reportKey(user)
	}
}
