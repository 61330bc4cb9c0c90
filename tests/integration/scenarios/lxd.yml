---
- module: lxd_container
  tasks:
    - {name: scenario-i, state: stopped, source: {type: none}}
    - {name: scenario-i, state: stopped, config: {user.a: 1}}
    - {name: scenario-i, state: absent}
  observe: $LXC config show scenario-i </dev/null
  cleanup: $LXC delete -f scenario-i </dev/null

- module: lxd_profile
  tasks:
    - {name: scenario-p, config: {user.a: 1}}
    - {name: scenario-p, new_name: scenario-q, description: renamed}
    - {name: scenario-q, state: absent}
  observe: $LXC profile show scenario-p </dev/null; $LXC profile show scenario-q </dev/null
  cleanup: $LXC profile delete scenario-p </dev/null; $LXC profile delete scenario-q </dev/null

- module: lxd_project
  tasks:
    - {name: scenario-j, config: {user.a: 1}}
    - {name: scenario-j, config: {user.b: 2}, merge_project: true}
    - {name: scenario-j, state: absent}
  observe: $LXC project show scenario-j </dev/null
  cleanup: $LXC project delete scenario-j </dev/null

- module: lxd_remote
  tasks:
    - {name: scenario-r, url: "unix:", config_dir: /tmp/scenario-lxc}
    - {name: scenario-r, default: true, config_dir: /tmp/scenario-lxc}
    - {name: scenario-r, state: absent, config_dir: /tmp/scenario-lxc}
  observe: ls -A /tmp/scenario-lxc; cat /tmp/scenario-lxc/config.yml
  cleanup: rm -rf /tmp/scenario-lxc

- module: lxd_trust
  tasks:
    - {name: scenario-t}
    - {name: scenario-t, projects: [default]}
    - {name: scenario-t, state: absent}
  observe: $LXC config trust list-tokens -f csv </dev/null | grep scenario-t
  cleanup: $LXC config trust revoke-token scenario-t </dev/null
