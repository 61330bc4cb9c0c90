---
module: community.general.pam_limits
setup: printf '# mine\n\n*  soft  core  0\n@db hard nofile 1024\n* - memlock unlimited\n' >limits
observe: stat -c %a *; cat *
cases:
  - {args: &files {dest: $W/limits, domain: "@db", limit_type: hard, limit_item: nofile, value: "4096"}, does: changed}
  - {args: {<<: *files, domain: core, comment: more, backup: true}, does: changed}
  - {args: {<<: *files, dest: $W/new}, does: changed}
  - {args: {<<: *files, use_min: true}, does: ok}
  - {args: {<<: *files, use_max: true, value: infinity}, does: changed}
  - {args: {<<: *files, domain: "*", limit_type: "-", limit_item: memlock, use_max: true}, does: ok}
  - {args: {<<: *files, limit_item: nice, value: "20"}, does: failed, says: "Value of '20' for item 'nice' is invalid"}
  - {args: {<<: *files, dest: $W/none/limits}, does: failed}
