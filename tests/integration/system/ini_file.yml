---
module: community.general.ini_file
setup: |
  printf '%s\n' 'top = 1' '' '[one]' 'a = 1' 'b=2' ';c = 3' 'm = x' 'm = y' 'bare' '' '# about two' '[ two ]' 'a = 9' \
    '[peer]' 'key = A' '[peer]' 'key = B' >f
observe: find . -not -type d -printf '%p %y %m\n' | sort; cat f f.* new/f real
cases:
  - {args: &a {path: $W/f, section: one, option: a, value: "2"}, does: changed}
  - {args: {<<: *a, value: "1"}, does: ok}
  - {args: {<<: *a, option: b}, does: changed}
  - {args: {<<: *a, option: b, ignore_spaces: true}, does: ok}
  - {args: {<<: *a, option: c, no_extra_spaces: true, backup: true}, does: changed}
  - {args: {<<: *a, option: c, modify_inactive_option: false}, does: changed}
  - {args: {<<: *a, option: m}, does: changed}
  - {args: {<<: *a, section: three, mode: "0600"}, does: changed, excused: ["*.diff"]}
  - {args: {<<: *a, path: $W/new/f}, does: changed}
  - {args: {path: $W/f, option: new, value: ""}, does: changed}
  - {args: {path: $W/f, section: one, option: m, values: [y, z], exclusive: false}, does: changed}
  - {args: {path: $W/f, section: peer, section_has_values: [{option: key, value: B}], option: to, value: x}, does: changed}
  - {args: {path: $W/f, section: one, option: m, value: x, exclusive: false, state: absent}, does: changed}
  - {args: {path: $W/f, section: two, state: absent}, does: changed}
  - {args: {<<: *a, path: $W/none, create: false}, does: failed, says: does not exist!}
  - &long {args: {path: $W/f, section: one, option: m, values: [z, x, w, z]}, does: changed, long: true}
  - {<<: *long, args: {path: $W/f, section: one, option: a, allow_no_value: true}}
  - {<<: *long, args: {path: $W/f, section: two, option: flag, allow_no_value: true}}
  - {<<: *long, args: {path: $W/f, section: one, option: bare, allow_no_value: true}, does: ok}
  - {<<: *long, args: {path: $W/f, section: one, option: bare, value: now}}
  - {<<: *long, args: {path: $W/f, section: one, option: a, value: "5", allow_no_value: true}, excused: [again.*]}
  - {<<: *long, args: {path: $W/f, section: only, allow_no_value: true}}
  - {<<: *long, args: {path: $W/f, section: peer, section_has_values: [{option: key, values: [C, D]}], option: to, value: x}}
  - {<<: *long, args: {path: $W/f, section: peer, section_has_values: [{option: key, value: B}], state: absent}}
  - {<<: *long, args: {path: $W/f, section: one, option: m, state: absent}}
  - {<<: *long, args: {path: $W/f, section: one, option: c, state: absent}, does: ok}
  - {<<: *long, args: {path: $W/none, section: one, state: absent}, does: ok, excused: ["*.diff"]}
  - {<<: *long, args: {path: $W/f, option: first, value: x}, setup: "sed -i 1,2d f"}
  - {<<: *long, args: *a, setup: mv f real; chmod 600 real; ln -s real f, excused: ["check.[!c]*"]}
  - {<<: *long, args: {<<: *a, follow: true}, setup: mv f real; ln -s real f}
  - {<<: *long, args: {path: $W/f, section: one, option: a}, does: failed, says: must be defined}
