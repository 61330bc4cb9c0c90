package accounts

import (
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
	Plan: func(call *module.Call) (*module.Plan, error) { return planWork(call, decideUser, reportUser) },
}
