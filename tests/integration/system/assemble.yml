---
module: ansible.builtin.assemble
setup: mkdir -p parts/folder; echo b >parts/b.conf; printf a >parts/a.conf; echo hidden >parts/.h; touch parts/c.empty; echo z >parts/z
observe: stat -c '%a %U' out; cat out out.*
ignore: [diff, validation]
cases:
  - {args: &all {src: $W/parts, dest: $W/out}, does: changed}
  - {args: {<<: *all, delimiter: '#\t--', ignore_hidden: true, mode: "0600", owner: core}, does: changed, excused: [check.*]}
  - {args: {<<: *all, regexp: '\.conf$', validate: grep -q a %s}, setup: echo old >out; chmod 640 out, does: changed}
  - {args: {<<: *all, regexp: ^z, mode: "0600"}, setup: echo z >out, does: changed}
  - {args: {<<: *all, validate: grep -q none %s}, setup: echo old >out, does: failed, says: failed to validate}
  - {args: {<<: *all, src: $W/none}, does: failed, says: does not exist}
  - {args: {<<: *all, regexp: "("}, does: failed, says: Invalid Regexp}
