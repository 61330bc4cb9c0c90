package accounts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	thehost "gopack/internal/host"

	"gopack/internal/host/fileattr"
)

func (w *work) currentUser() (user thehost.User, found bool, err error) {
	name := w.args.String("name")
	if w.args.Bool("local") && named(fileEntries(passwdFile), name) == nil {
		return user, false, nil
	}
	user, err = thehost.TODO().UserByName(name)
	if errors.Is(err, thehost.ErrUnknownAccount) {
		return user, false, nil
	}
	return user, err == nil, err
}

// echo returns options as they were given, as the builtin does.
func (w *work) echo(names ...string) {
	for _, name := range names {
		w.call.Result[name] = w.args.Value(name)
	}
}

func decideUser(w *work) error {
	w.echo("name", "state")
	if err := w.checkUserOptions(); err != nil {
		return err
	}
	user, found, err := w.currentUser()
	if err != nil {
		return err
	}
	if w.args.String("state") == "absent" {
		if found {
			w.removeUser(user)
		}
		return nil
	}
	wanted, err := w.wantedGroups()
	if err != nil {
		return err
	}
	if w.args.differs("uid", user.UID) && !w.args.Bool("non_unique") {
		if err := checkUnused(passwdFile, w.args.String("name"), w.args.text("uid")); err != nil {
			return err
		}
	}
	if err := w.checkMinimumAge(user, found); err != nil {
		return err
	}
	if !found {
		return w.addUser(wanted)
	}
	return w.changeUser(user, wanted)
}

func (w *work) checkUserOptions() error {
	for _, name := range []string{"comment", "home", "shell", "password"} {
		if strings.ContainsAny(w.args.String(name), ":\n\x00") {
			return fmt.Errorf("%s cannot hold a colon or a line break, which separate the fields of the account files", name)
		}
	}
	if strings.ContainsAny(w.args.String("ssh_key_passphrase"), "\r\n") {
		return errors.New("ssh_key_passphrase cannot hold a line break")
	}
	for _, name := range []string{"hidden", "login_class", "profile", "authorization", "role"} {
		if w.args.Has(name) {
			w.call.Warn("The option %s has no effect on Linux.", name)
		}
	}
	if w.args.Bool("append") && !w.args.Has("groups") {
		if w.call.Core() >= 21 {
			return errors.New("append is True but all of the following are missing: groups")
		}
		w.call.Warn("The option append has no effect without groups.")
	}
	if w.ignoresSELinuxUser() {
		w.call.Warn("The option seuser has no effect, because SELinux is not enabled on this host.")
	}
	if !looksHashed(w.args.String("password")) {
		w.call.Warn("The password does not look like a hash, so no login will match it. Pass it through the password_hash filter.")
	}
	return checkName(w.args.String("name"))
}

// ignoresSELinuxUser reports that the task sets seuser on a host without SELinux. Before ansible-core 2.21, useradd decides.
func (w *work) ignoresSELinuxUser() bool {
	return w.args.Has("seuser") && w.call.Core() >= 21 && !fileattr.SELinuxEnabled()
}

// membership is the groups that a task asks for.
type membership struct {
	// primary is nil if the task leaves it open.
	primary *thehost.Group
	others  []string
}

func (w *work) wantedGroups() (wanted membership, err error) {
	find := func(key string) (thehost.Group, error) {
		group, err := findGroup(key)
		if err != nil && w.call.Check {
			w.call.Warn("%v. A real run fails unless an earlier task adds it.", err)
			return thehost.Group{Name: key, GID: -1}, nil
		}
		return group, err
	}
	if w.args.Has("group") {
		group, err := find(w.args.String("group"))
		if err != nil {
			return wanted, err
		}
		wanted.primary = &group
	}
	for key := range strings.SplitSeq(strings.Join(w.args.Strings("groups"), ","), ",") {
		if key = strings.TrimSpace(key); key == "" {
			continue
		}
		group, err := find(key)
		if err != nil {
			return wanted, err
		}
		if !slices.Contains(wanted.others, group.Name) {
			wanted.others = append(wanted.others, group.Name)
		}
	}
	return wanted, nil
}

func (w *work) removeUser(user thehost.User) {
	w.echo("force", "remove")
	// luserdel fails on a missing home, after it has removed the account.
	withHome := w.args.Bool("remove") && (w.toolset() != libuser || fileattr.Taken(user.Home))
	argv := slices.Concat([]string{w.tool("userdel")},
		when(w.args.Bool("force") && w.toolset() == shadowUtils, "-f"), when(withHome, "-r"))
	if w.toolset() == busyBox {
		argv = slices.Concat([]string{"deluser"}, when(withHome, "--remove-home"))
	}
	w.run(append(argv, w.args.String("name"))...)
	w.clearUnfinished()
}

func (w *work) addUser(wanted membership) error {
	w.echo("system", "create_home")
	args, name, home := w.args, w.args.String("name"), w.args.Bool("create_home")
	_, err := thehost.TODO().GroupByName(name)
	nameTaken := err == nil

	var argv []string
	if w.toolset() == busyBox {
		lacking := append(when(!w.ignoresSELinuxUser(), "seuser"), "non_unique", "umask", "uid_min", "uid_max")
		if err := args.refuseOnBusyBox(lacking...); err != nil {
			return err
		}
		argv = slices.Concat([]string{"adduser", "-D"}, args.flag("-u", "uid"), args.flag("-g", "comment"),
			args.flag("-h", "home"), args.flag("-s", "shell"), args.flag("-k", "skeleton"),
			when(!home, "-H"), when(args.Bool("system"), "-S"))
		if wanted.primary != nil {
			argv = append(argv, "-G", wanted.primary.Name)
		} else if nameTaken {
			argv = append(argv, "-G", name)
		}
	} else {
		local := w.toolset() == libuser
		argv = slices.Concat([]string{w.tool("useradd")}, args.flag("-u", "uid"), when(args.Has("uid") && args.Bool("non_unique"), "-o"),
			when(!w.ignoresSELinuxUser(), args.flag("-Z", "seuser")...),
			args.flag("-g", "group"), args.flag("-c", "comment"), args.flag("-d", "home"),
			args.flag("-s", "shell"), when(args.Bool("system"), "-r"), when(!home, "-M"), when(home && !local, "-m"),
			when(nameTaken && wanted.primary == nil && !local, "-N"), when(nameTaken && wanted.primary == nil && local, "-n"),
			args.override("UID_MIN", "uid_min"), args.override("UID_MAX", "uid_max"))
		if home {
			argv = slices.Concat(argv, args.flag("-k", "skeleton"), args.override("UMASK", "umask"))
		}
	}

	w.markUnfinished()
	w.do(func() error {
		if home && args.Has("home") {
			return os.MkdirAll(filepath.Dir(filepath.Clean(args.String("home"))), 0o755)
		}
		return nil
	})
	// Nothing has changed until the account is there, so those steps and this count as one.
	w.run(append(argv, name)...)
	preparation := w.steps
	w.steps = nil
	w.do(func() error {
		for _, step := range preparation {
			if err := step(); err != nil {
				if _, found, _ := w.currentUser(); !found {
					_ = os.Remove(w.unfinishedMark())
				}
				return err
			}
		}
		return w.finishNewUser(wanted)
	})
	return nil
}

// finishNewUser treats the account that was just made as any other, which sets all that its making did not.
func (w *work) finishNewUser(wanted membership) error {
	user, err := thehost.TODO().UserByName(w.args.String("name"))
	if err != nil {
		return err
	}
	w.call.Result["changed"] = true
	rest := &work{call: w.call, args: w.args, held: w.held}
	if err := rest.converge(user, wanted, true); err != nil {
		return err
	}
	for _, step := range rest.steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) changeUser(user thehost.User, wanted membership) error {
	w.echo("append", "move_home")
	return w.converge(user, wanted, fileattr.Taken(w.unfinishedMark()))
}

func (w *work) converge(user thehost.User, wanted membership, isNew bool) error {
	target := user
	if w.args.Has("uid") {
		target.UID = int(w.args.Int("uid"))
	}
	if wanted.primary != nil {
		target.GID = wanted.primary.GID
	}
	if w.args.Has("home") {
		target.Home = w.args.String("home")
	}
	w.setIdentity(user, target)
	w.setGroups(user.Name, target.GID, wanted.others)
	w.setShadow(user, isNew)
	if w.args.Bool("create_home") && !w.meansNoHome(target.Home) && !fileattr.Taken(target.Home) {
		w.do(func() error { return createHome(target, w.args.String("skeleton")) })
	}
	if w.args.Bool("generate_ssh_key") {
		if err := w.generateKey(user, target); err != nil {
			return err
		}
	}
	w.clearUnfinished()
	return nil
}

// meansNoHome reports a path that system accounts have in place of a home. Before ansible-core 2.21 those are created too.
func (w *work) meansNoHome(path string) bool {
	return path == "" || (w.call.Core() >= 21 && slices.Contains([]string{"/nonexistent", "/dev/null", "/var/empty"}, path))
}

// setIdentity changes the passwd entry.
func (w *work) setIdentity(user, target thehost.User) {
	args := w.args
	move := args.Bool("move_home") && target.Home != user.Home
	if move && w.toolset() == libuser && !fileattr.Taken(user.Home) {
		// lusermod fails when there is nothing to move.
		w.call.Warn("The option move_home has no effect, because %s does not exist.", user.Home)
		move = false
	}
	if w.toolset() != busyBox {
		flags := slices.Concat(args.changedFlag("-u", "uid", user.UID), when(target.UID != user.UID && args.Bool("non_unique"), "-o"),
			when(target.GID != user.GID, "-g", strconv.Itoa(target.GID)), args.changedFlag("-c", "comment", user.Comment),
			args.changedFlag("-d", "home", user.Home), when(move, "-m"), args.changedFlag("-s", "shell", user.Shell))
		if len(flags) > 0 {
			w.run(slices.Concat([]string{w.tool("usermod")}, flags, []string{user.Name})...)
		}
		return
	}

	// The files go first: the entry is what tells the next run that there is still work to do.
	if move {
		w.do(func() error { return moveHome(user.Home, target.Home) })
	}
	fields := map[int]string{}
	if target.UID != user.UID || target.GID != user.GID {
		fields[idField], fields[passwdGID] = strconv.Itoa(target.UID), strconv.Itoa(target.GID)
		w.do(func() error { return handOverHome(user, target) })
	}
	if args.differs("comment", user.Comment) {
		fields[passwdComment] = args.String("comment")
	}
	if args.differs("shell", user.Shell) {
		fields[passwdShell] = args.String("shell")
	}
	if target.Home != user.Home {
		fields[passwdHome] = target.Home
	}
	w.edit(passwdFile, user.Name, fields)
}

func (w *work) setGroups(user string, primaryGID int, wanted []string) {
	if !w.args.Has("groups") {
		return
	}
	current := groupsOf(w.call.Context, user)
	join, leave := without(wanted, current), without(current, wanted)
	if w.args.Bool("append") {
		leave = nil
	}
	if w.toolset() == busyBox {
		// BusyBox's adduser lists a user in the primary group too, unasked.
		if primary, err := thehost.TODO().GroupByID(primaryGID); err == nil {
			leave = without(leave, []string{primary.Name})
		}
	}
	switch w.toolset() {
	case shadowUtils:
		if len(leave) > 0 {
			w.run("usermod", "-G", strings.Join(wanted, ","), user)
		} else if len(join) > 0 {
			w.run("usermod", "-a", "-G", strings.Join(join, ","), user)
		}
	case libuser:
		for _, group := range join {
			w.run("lgroupmod", "-M", user, group)
		}
		for _, group := range leave {
			w.run("lgroupmod", "-m", user, group)
		}
	case busyBox:
		for _, group := range join {
			w.run("addgroup", user, group)
		}
		for _, group := range leave {
			w.run("delgroup", user, group)
		}
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}

func reportUser(w *work) error {
	user, found, err := w.currentUser()
	if !found || w.args.String("state") == "absent" {
		return err
	}
	result := w.call.Result
	result["uid"], result["group"], result["comment"] = user.UID, user.GID, user.Comment
	result["home"], result["shell"] = user.Home, user.Shell
	if w.call.Core() >= 21 {
		primary, _ := thehost.TODO().GroupByID(user.GID)
		result["groups"] = strings.Join(without(groupsOf(w.call.Context, user.Name), []string{primary.Name}), ",")
	} else if w.args.Has("groups") {
		result["groups"] = strings.Join(w.args.Strings("groups"), ",")
	}
	if w.args.Has("password") {
		result["password"] = "NOT_LOGGING_PASSWORD"
	}
	if w.args.Bool("generate_ssh_key") {
		w.reportKey(user)
	}
	return nil
}
