---
module: ansible.builtin.cron
cleanup: crontab -ru core; rm -f /etc/cron.d/sy /tmp/crontab*
setup: printf '# mine\nA="1"\n#Ansible:\x20old\n1 2 30 2 * true\n3 4 30 2 * false\n' | crontab -u core -
observe: crontab -lu core; stat -c %a /etc/cron.d/sy; cat /etc/cron.d/sy /tmp/crontab*
cases:
  - {args: &job {name: new, user: core, job: "echo 'a b' >/dev/null", day: "30", month: "2"}, does: changed}
  - {args: *job, user: core, setup: crontab -ru core, does: changed}
  - {args: {<<: *job, name: old, backup: true, disabled: true}, does: changed}
  - {args: {<<: *job, name: old, job: "true\n", minute: "1", hour: "2"}, does: ok}
  - {args: {<<: *job, job: "false", minute: "3", hour: "4"}, does: changed}
  - {args: {name: new, user: core, job: "true", special_time: reboot}, does: changed}
  - {args: {name: old, user: core, state: absent}, does: changed}
  - {args: {name: old, user: nobody-here, state: absent}, does: ok}
  - {args: &env {name: B, user: core, env: true, value: two words}, does: changed}
  - {args: {<<: *env, insertafter: A}, does: changed}
  - {args: {<<: *env, name: A}, does: changed}
  - {args: {<<: *env, name: A, state: absent}, does: changed}
  - {args: {<<: *env, insertbefore: C}, does: failed, says: "Variable named 'C' not found."}
  - {args: {<<: *job, cron_file: sy}, does: changed}
  - {args: {name: x, cron_file: sy, state: absent}, setup: "printf '#Ansible: x\\n@reboot core true\\n' >/etc/cron.d/sy",
     does: changed, excused: ["*.jobs", "*.envs"]}
  - {args: {name: x, cron_file: sy, state: absent}, setup: printf A=1 >/etc/cron.d/sy, does: changed}
  - {args: {<<: *job, minute: "99"}, does: failed, says: Failed to install new cronfile}
  - {args: {<<: *job, user: nobody-here}, does: failed}
  - {args: {<<: *job, special_time: daily}, does: failed, says: You cannot combine special_time}
  - {args: {<<: *job, cron_file: /etc/crontab}, does: failed, says: Will not manage /etc/crontab}
