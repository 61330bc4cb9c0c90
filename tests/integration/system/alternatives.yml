---
module: community.general.alternatives
cleanup: update-alternatives --remove-all sy
setup: touch one two one.1 two.1; update-alternatives --install $W/sy sy $W/one 60 --slave $W/sy.1 sy.1 $W/one.1
observe: update-alternatives --query sy
ignore: [diff]
cases:
  - {args: {name: sy, path: $W/one}, does: ok}
  - {args: {name: sy, path: $W/two}, does: changed}
  - {args: {name: sy, path: $W/two, link: $W/sy, priority: 5}, setup: update-alternatives --remove-all sy, does: changed}
  - {args: {name: sy, path: $W/two, state: present, subcommands: [{name: sy.1, path: $W/two.1, link: $W/sy.1}]}, does: changed}
  - {args: {name: sy, path: $W/one, state: auto}, setup: update-alternatives --set sy $W/one, does: changed}
  - {args: {name: sy, path: $W/one, subcommands: []}, does: changed}
  - {args: {name: sy, path: $W/one, state: absent}, does: changed}
  - {args: {name: sy, path: $W/none}, does: failed, says: does not exist}
  - {args: {name: sy-new, path: $W/one}, does: failed, says: missing the link}
