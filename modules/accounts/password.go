package accounts

import (
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	thehost "gopack/internal/host"

	"gopack/internal/host/fileattr"
	"gopack/internal/program"
)

const secondsPerDay = 24 * 60 * 60

// unfinishedMark is a file that stands while a new user still awaits a password. Without it, a run
// killed after useradd would leave a user whom `update_password: on_create` never gives one.
func (w *work) unfinishedMark() string { return "/etc/.gopack-new-user-" + w.args.String("name") }

func (w *work) markUnfinished() {
	if w.args.Has("password") {
		w.do(func() error { return os.WriteFile(w.unfinishedMark(), nil, 0o600) })
	}
}

func (w *work) clearUnfinished() {
	if fileattr.Taken(w.unfinishedMark()) {
		w.do(func() error { return os.Remove(w.unfinishedMark()) })
	}
}

// checkMinimumAge refuses password_expire_min before any effect where chage cannot set it, as in shadow-utils 4.20.
func (w *work) checkMinimumAge(user thehost.User, found bool) error {
	if !w.args.Has("password_expire_min") || w.toolset() != shadowUtils {
		return nil
	}
	if found && shadowOf(w.call.Context, user)[shadowMin] == strconv.FormatInt(max(w.args.Int("password_expire_min"), -1), 10) {
		return nil
	}
	help, err := program.Command{Argv: []string{"chage", "--help"}, Timeout: time.Minute}.Run(w.call.Context)
	if err == nil && !strings.Contains(help.Stdout+help.Stderr, "--mindays") {
		return errors.New("this host cannot set password_expire_min: its chage has no minimum password age, as in shadow-utils 4.20; leave the option out")
	}
	return nil
}

// setShadow changes the password, its lock and ageing, and the account's expiry.
func (w *work) setShadow(user thehost.User, isNew bool) {
	args := w.args
	ageing := []struct {
		option, flag string
		field        int
	}{
		{"password_expire_min", "-m", shadowMin}, {"password_expire_max", "-M", shadowMax},
		{"password_expire_warn", "-W", shadowWarn}, {"password_expire_account_disable", "-I", shadowInactive},
	}
	asked := slices.ContainsFunc([]string{"password", "password_lock", "expires"}, args.Has)
	for _, row := range ageing {
		asked = asked || args.Has(row.option)
	}
	if !asked && !w.startsUnlocked(isNew) {
		return
	}
	shadow := shadowOf(w.call.Context, user)
	w.setHash(user.Name, shadow[shadowHash], isNew)

	var flags []string
	fields := map[int]string{}
	set := func(flag string, field int, days int64) {
		if text := strconv.FormatInt(max(days, -1), 10); text != shadow[field] {
			flags = append(flags, flag, text)
			if fields[field] = text; days < 0 {
				fields[field] = ""
			}
		}
	}
	for _, row := range ageing {
		if args.Has(row.option) {
			set(row.flag, row.field, args.Int(row.option))
		}
	}
	if args.Has("expires") {
		set("-E", shadowExpires, int64(math.Floor(args.Float("expires")/secondsPerDay)))
	}
	if w.toolset() == busyBox {
		w.edit(shadowFile, user.Name, fields)
	} else if len(flags) > 0 {
		w.run(slices.Concat([]string{w.tool("chage")}, flags, []string{user.Name})...)
	}
}

// startsUnlocked reports a new account that gets the password `*`, as BusyBox's do from ansible-core 2.21.
// adduser leaves `!`, and an sshd without PAM refuses even a key for such an account.
func (w *work) startsUnlocked(isNew bool) bool {
	return isNew && w.toolset() == busyBox && w.call.Core() >= 21
}

func (w *work) setHash(user, current string, isNew bool) {
	hash, replaced := current, false
	if w.startsUnlocked(isNew) && current == "!" {
		hash = "*"
	}
	if password := w.args.String("password"); w.args.Has("password") && (isNew || w.args.String("update_password") == "always") {
		// The same password under a lock stays locked.
		if isNew || unlocked(password) != unlocked(current) || (isLocked(password) && !isLocked(current)) {
			hash, replaced = password, true
		}
	}
	switch {
	case w.args.Bool("password_lock") && !isLocked(hash):
		hash = "!" + hash
	case w.args.Value("password_lock") != false || !isLocked(hash):
	case unlocked(hash) == "":
		w.call.Warn("%s stays locked: there is no password, so unlocking would let anyone in.", user)
	default:
		hash = unlocked(hash)
	}
	switch {
	case hash == current:
	case replaced:
		w.feed(user+":"+hash+"\n", "chpasswd", "-e")
	// Locking is not done with chpasswd, which would make the password count as new,
	// nor with lusermod, which can succeed without locking.
	case w.toolset() == busyBox:
		w.edit(shadowFile, user, map[int]string{shadowHash: hash})
	case isLocked(hash):
		w.run("usermod", "-L", user)
	default:
		w.run("usermod", "-U", user)
	}
}

func isLocked(hash string) bool   { return strings.HasPrefix(hash, "!") }
func unlocked(hash string) string { return strings.TrimLeft(hash, "!") }

// looksHashed reports whether text is a crypt hash, or one of the usual ways to say that there is no password.
func looksHashed(text string) bool {
	if strings.Trim(text, "!*") == "" {
		return true
	}
	parts := strings.Split(unlocked(text), "$")
	if len(parts) < 4 || parts[0] != "" {
		return false
	}
	length, known := map[string]int{"1": 22, "5": 43, "6": 86, "y": 43}[parts[1]]
	return !known || len(parts[len(parts)-1]) == length
}
