package accounts

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"gopack/internal/host"
)

const secondsPerDay = 24 * 60 * 60

// checkMinimumAge refuses password_expire_min before any effect if chage cannot set it. user is nil for a new account.
func (t *userTask) checkMinimumAge(user *host.User) error {
	if t.PasswordExpireMin == nil || t.tools != shadowUtils || (user != nil && shadowOf(t.host, *user)[shadowMin] == days(*t.PasswordExpireMin)) {
		return nil
	}
	help, err := t.host.Run(host.Command{Argv: []string{"chage", "--help"}, Timeout: time.Minute})
	if err == nil && !strings.Contains(help.Stdout+help.Stderr, "--mindays") {
		return errors.New("this host cannot set password_expire_min: its chage has no minimum password age, as in shadow-utils 4.20; leave the option out")
	}
	return nil
}

// days writes a number of days as the tools do. Every negative number means "never".
func days(number int64) string { return strconv.FormatInt(max(number, -1), 10) }

// setShadow changes the password, its lock and ageing, and the account's expiry.
func (t *userTask) setShadow(user host.User, isNew bool) {
	var expires *int64
	if t.Expires != nil {
		expires = new(int64(math.Floor(*t.Expires / secondsPerDay)))
	}
	ageing := cmp.Or(t.PasswordExpireMin, t.PasswordExpireMax, t.PasswordExpireWarn, t.PasswordExpireAccountDisable, expires)
	if ageing == nil && t.Password == nil && t.PasswordLock == nil && !t.startsUnlocked(isNew) {
		return
	}
	shadow := shadowOf(t.host, user)
	t.setHash(shadow[shadowHash], isNew)

	var flags []string
	fields := map[int]string{}
	set := func(flag string, field int, wanted *int64) {
		if wanted != nil && days(*wanted) != shadow[field] {
			flags = append(flags, flag, days(*wanted))
			if fields[field] = days(*wanted); *wanted < 0 {
				fields[field] = ""
			}
		}
	}
	set("-m", shadowMin, t.PasswordExpireMin)
	set("-M", shadowMax, t.PasswordExpireMax)
	set("-W", shadowWarn, t.PasswordExpireWarn)
	set("-I", shadowInactive, t.PasswordExpireAccountDisable)
	set("-E", shadowExpires, expires)
	if t.tools == busyBox {
		t.addEdit(shadowFile, fields)
	} else if len(flags) > 0 {
		t.addTool(t.tool("chage"), flags)
	}
}

// startsUnlocked reports that a new account gets the password `*`, which happens on BusyBox from ansible-core 2.21.
// adduser leaves `!`, and an sshd without PAM refuses even a key for such an account.
func (t *userTask) startsUnlocked(isNew bool) bool {
	return isNew && t.tools == busyBox && t.call.Core() >= 21
}

func (t *userTask) setHash(current string, isNew bool) {
	hash, replaced := current, false
	if t.startsUnlocked(isNew) && current == "!" {
		hash = "*"
	}
	if t.Password != nil && (isNew || t.UpdatePassword == "always") {
		// If the password is the same but locked, it stays locked.
		if password := *t.Password; isNew || unlocked(password) != unlocked(current) || (isLocked(password) && !isLocked(current)) {
			hash, replaced = password, true
		}
	}
	switch {
	case !differs(t.PasswordLock, isLocked(hash)):
	case *t.PasswordLock:
		hash = "!" + hash
	case unlocked(hash) == "":
		t.call.Warn("%s stays locked: there is no password, so unlocking would let anyone in.", t.Name)
	default:
		hash = unlocked(hash)
	}
	switch {
	case hash == current:
	case replaced:
		t.addStep(func() error { return t.run(t.Name+":"+hash+"\n", "chpasswd", "-e") })
	// Locking is not done with chpasswd, which would make the password count as new,
	// nor with lusermod, which can succeed without locking.
	case t.tools == busyBox:
		t.addEdit(shadowFile, map[int]string{shadowHash: hash})
	case isLocked(hash):
		t.addCommand("usermod", "-L", t.Name)
	default:
		t.addCommand("usermod", "-U", t.Name)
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
