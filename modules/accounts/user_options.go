package accounts

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
)

const otherSystemsDoc = "For other systems than Linux. Here it only draws a warning."

// User stands in for ansible.builtin.user.
var User = &module.Module{
	Name:            "user",
	Peers:           []string{"ansible.builtin.user"},
	InterpreterOnly: true,
	Summary:         "Add, change or remove a user",
	Description: []string{
		"Uses shadow-utils, or BusyBox's tools on a host that lacks them. What the task leaves unset stays as it is.",
		"Password hashes and passphrases go to those programs on standard input, never as arguments.",
	},
	Options: option.Table{
		{Name: "name", Aliases: []string{"user"}, Required: true, Doc: "The user's name."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the user exists."},
		{Name: "uid", Type: option.Int, Doc: "The user's number."},
		{Name: "non_unique", Type: option.Bool, Default: false, Doc: "Allow a `uid` that another user has."},
		{Name: "uid_min", Type: option.Int, Doc: "The lowest number to pick for a new user."},
		{Name: "uid_max", Type: option.Int, Doc: "The highest number to pick for a new user."},
		{Name: "system", Type: option.Bool, Default: false, Doc: "Make a new user a system account."},
		{Name: "group", Doc: "The primary group, by name or number."},
		{Name: "groups", Type: option.List, Elements: option.Str, Doc: "The other groups. The user leaves those not listed, unless `append` is set."},
		{Name: "append", Type: option.Bool, Default: false, Doc: "Only join `groups`, and leave none. From ansible-core 2.21 it needs `groups`."},
		{Name: "comment", Doc: "The GECOS field, usually a full name."},
		{Name: "shell", Type: option.Path, Doc: "The login shell."},
		{Name: "home", Type: option.Path, Doc: "The home folder."},
		{Name: "create_home", Aliases: []string{"createhome"}, Type: option.Bool, Default: true, Doc: "Make the home folder if it is missing."},
		{Name: "move_home", Type: option.Bool, Default: false, Doc: "Take the old home's contents along when `home` changes."},
		{Name: "skeleton", Doc: "The folder that a new home is copied from."},
		{Name: "umask", Doc: "The umask with which a new user's home is made."},
		{Name: "seuser", Doc: "The SELinux user of a new account."},
		{Name: "password", Secret: true, Doc: "The password's hash, as in `/etc/shadow`."},
		{Name: "update_password", Default: "always", Choices: []string{"always", "on_create"}, Doc: "Whether `password` also applies to a user who exists."},
		{Name: "password_lock", Type: option.Bool, Doc: "Lock or unlock the password. Other ways to log in stay open."},
		{Name: "password_expire_min", Type: option.Int, Doc: "Days before a password may be changed again."},
		{Name: "password_expire_max", Type: option.Int, Doc: "Days for which a password is valid."},
		{Name: "password_expire_warn", Type: option.Int, Doc: "Days of warning before a password expires."},
		{Name: "password_expire_account_disable", Type: option.Int, Doc: "Days from a password's expiry until the account is disabled."},
		{Name: "expires", Type: option.Float, Doc: "When the account expires, in seconds since 1970. A negative number means never."},
		{Name: "generate_ssh_key", Type: option.Bool, Doc: "Make an SSH key pair if the user has none."},
		{Name: "ssh_key_type", Default: "rsa", Doc: "The key's type, as `ssh-keygen -t` takes it."},
		{Name: "ssh_key_bits", Type: option.Int, Doc: "The key's size. Unset or 0, `ssh-keygen` decides."},
		{Name: "ssh_key_file", Type: option.Path, Doc: "The private key's path, absolute or from the home folder. Unset, `.ssh/id_TYPE`."},
		{Name: "ssh_key_comment", Default: "ansible-generated on $HOSTNAME", Doc: "The key's comment. In the default, the host's name stands for `$HOSTNAME`."},
		{Name: "ssh_key_passphrase", Secret: true, Doc: "The passphrase of the private key."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Remove a user who is logged in. With `generate_ssh_key`, replace the key on every run."},
		{Name: "remove", Type: option.Bool, Default: false, Doc: "Remove the home folder and mail together with the user."},
		{Name: "local", Type: option.Bool, Default: false, Doc: "Look only in `/etc/passwd`, and use libuser's tools."},
		{Name: "hidden", Type: option.Bool, Doc: otherSystemsDoc},
		{Name: "login_class", Doc: otherSystemsDoc},
		{Name: "profile", Doc: otherSystemsDoc},
		{Name: "authorization", Doc: otherSystemsDoc},
		{Name: "role", Doc: otherSystemsDoc},
	},
	Rules: []option.Rule{notWithLocal("umask", "uid_min", "uid_max")},
	Examples: `
- name: Add a user for rootless containers
  ansible.builtin.user:
    name: app
    shell: /bin/bash
    groups: [systemd-journal]
    append: true

- name: Remove a user and the home folder
  ansible.builtin.user:
    name: old
    state: absent
    remove: true
`,
	Returns: []module.Return{
		{Name: "name", Type: option.Str, Doc: "The user's name."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "uid", Type: option.Int, When: "the user exists", Doc: "The user's number."},
		{Name: "group", Type: option.Int, When: "the user exists", Doc: "The primary group's number."},
		{Name: "comment", Type: option.Str, When: "the user exists", Doc: "The GECOS field."},
		{Name: "home", Type: option.Str, When: "the user exists", Doc: "The home folder."},
		{Name: "shell", Type: option.Str, When: "the user exists", Doc: "The login shell."},
		{Name: "groups", Type: option.Str, When: "the user exists",
			Doc: "The user's other groups, joined by commas. Before ansible-core 2.21 it is the `groups` option, if that is set."},
		{Name: "password", Type: option.Str, When: "`password` is set", Doc: "The text `NOT_LOGGING_PASSWORD`."},
		{Name: "system", Type: option.Bool, When: "the user was added", Doc: "The `system` option."},
		{Name: "create_home", Type: option.Bool, When: "the user was added", Doc: "The `create_home` option."},
		{Name: "append", Type: option.Bool, When: "the user was there", Doc: "The `append` option."},
		{Name: "move_home", Type: option.Bool, When: "the user was there", Doc: "The `move_home` option."},
		{Name: "force", Type: option.Bool, When: "the user was removed", Doc: "The `force` option."},
		{Name: "remove", Type: option.Bool, When: "the user was removed", Doc: "The `remove` option."},
		{Name: "ssh_key_file", Type: option.Str, When: "`generate_ssh_key` is set", Doc: "The private key's path."},
		{Name: "ssh_public_key", Type: option.Str, When: "`generate_ssh_key` is set", Doc: "The public key."},
		{Name: "ssh_fingerprint", Type: option.Str, When: "`generate_ssh_key` is set", Doc: "What `ssh-keygen -l` prints."},
		{Name: "stdout", Type: option.Str, When: "there is any", Doc: "The account tools' output."},
		{Name: "stderr", Type: option.Str, When: "there is any", Doc: "The account tools' remarks."},
	},
	Logic: module.Converges(manageUser),
}

type userTask struct {
	account
	UID, UIDMin, UIDMax                  *int64
	Group, Comment, Shell, Home          *string
	Skeleton, Umask, SEUser              *string
	Groups                               []string
	Append, CreateHome, MoveHome, Remove bool

	Password                                         *string
	UpdatePassword                                   string
	PasswordLock                                     *bool
	PasswordExpireMin, PasswordExpireMax             *int64
	PasswordExpireWarn, PasswordExpireAccountDisable *int64
	Expires                                          *float64

	GenerateSSHKey                                          bool
	SSHKeyType, SSHKeyFile, SSHKeyComment, SSHKeyPassphrase string
	SSHKeyBits                                              int64

	Hidden                                   *bool
	LoginClass, Profile, Authorization, Role *string

	// echoed holds the options that the result repeats. As in the builtin, they depend on what the task does.
	echoed module.Result
}

func (t *userTask) Validate() error {
	fields := map[string]*string{"comment": t.Comment, "home": t.Home, "shell": t.Shell, "password": t.Password}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if strings.ContainsAny(valueOr(fields[name], ""), ":\n\x00") {
			return fmt.Errorf("%s cannot hold a colon or a line break, which separate the fields of the account files", name)
		}
	}
	if strings.ContainsAny(t.SSHKeyPassphrase, "\r\n") {
		return errors.New("ssh_key_passphrase cannot hold a line break")
	}
	return t.account.Validate()
}

// checkEffect warns of options that will not do what the user expects.
func (t *userTask) checkEffect(call *module.Call) error {
	for _, name := range slices.Concat(when(t.Hidden != nil, "hidden"), when(t.LoginClass != nil, "login_class"),
		when(t.Profile != nil, "profile"), when(t.Authorization != nil, "authorization"), when(t.Role != nil, "role")) {
		call.Warn("The option %s has no effect on Linux.", name)
	}
	if t.Append && t.Groups == nil {
		if call.Core() >= 21 {
			return errors.New("append is True but all of the following are missing: groups")
		}
		call.Warn("The option append has no effect without groups.")
	}
	// Before ansible-core 2.21, useradd decides what to do with it.
	if t.SEUser != nil && call.Core() >= 21 && !fileattr.SELinuxEnabled() {
		call.Warn("The option seuser has no effect, because SELinux is not enabled on this host.")
		t.SEUser = nil
	}
	if !looksHashed(valueOr(t.Password, "")) {
		call.Warn("The password does not look like a hash, so no login will match it. Pass it through the password_hash filter.")
	}
	return nil
}
