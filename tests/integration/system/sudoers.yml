---
module: community.general.sudoers
observe: ls -A; stat -c '%n %a %U' *; cat *
ignore: [diff]
cases:
  - {args: &rule {name: r, sudoers_path: $W, user: core, commands: [/bin/ls, /bin/cat /etc/hosts]}, does: changed}
  - {args: {name: r, sudoers_path: $W, group: users, commands: ALL, runas: "core:core", host: lab, nopassword: false,
            setenv: true, noexec: true}, setup: echo old >r, does: changed}
  - {args: *rule, setup: "echo 'core ALL=NOPASSWD: /bin/ls, /bin/cat /etc/hosts' >r", does: changed}
  - {args: {name: r, sudoers_path: $W, state: absent}, setup: touch r, does: changed}
  - {args: {name: r, sudoers_path: $W, state: absent}, setup: touch t; ln -s t r, does: changed}
  - {args: {<<: *rule, commands: relative}, setup: echo old >r, does: failed, says: Failed to validate sudoers rule}
  - {args: {<<: *rule, commands: relative, validation: absent}, does: changed}
  - {args: {<<: *rule, sudoers_path: $W/none}, does: failed}
