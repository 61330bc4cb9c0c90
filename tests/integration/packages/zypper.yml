---
module: community.general.zypper
reset: /srv/packages/use-rpm; rm /etc/zypp/repos.d/*
cleanup: /srv/packages/use-rpm off; rm -f /tmp/pk.repo
observe: rpm -qa --qf '%{name}=%{version}\n' 'pk-*' | sort; grep -hs '^\[\|^priority' /etc/zypp/repos.d/*
not_compared: [stdout, stderr, cmd, diff]
steps:
  - {module: &repository community.general.zypper_repository, do: &now {name: now, repo: $WEB/rpm/now, runrefresh: true}, is: changed, state: "[now]"}
  - {module: *repository, do: *now, is: ok}
  - module: *repository
    do: {name: now, repo: $WEB/rpm/missing, runrefresh: true}
    is: failed
    check: changed
    says: back as they were
    differs: loses the old one
  - {do: {name: pk-one=1.0}, is: changed, state: "pk-one=1.0 [now]"}
  - {do: {name: pk-one}, is: ok}
  - {do: {name: [pk-app, -pk-one]}, is: changed, state: "pk-app=1.0 pk-lib=1.0 [now]"}
  - {do: {name: pk-unknown}, is: failed, says: pk-unknown}
  - {do: {name: pk-broken}, is: failed, says: nothing provides 'pk-nowhere'}
  - {do: {name: pk-cut}, is: failed, check: changed, says: pk-cut}
  - {do: {name: pk-app, state: absent, clean_deps: true}, is: changed, state: "[now]"}
  - {do: {name: pk-app, state: absent}, is: ok}
  - {do: {name: /srv/packages/rpm/now/pk-one-1.1.rpm, disable_gpg_check: true}, is: changed, state: "pk-one=1.1 [now]"}
  - {do: {name: "*", state: latest, update_cache: true}, is: changed, state: "pk-one=2.0 [now]"}
  - {do: {name: pk-one, state: latest}, is: ok}
  - {do: {name: pk-one, extra_args_precommand: --no-refresh}, is: ok}
  - {module: *repository, do: {name: now, repo: $WEB/rpm/now, priority: 5}, is: changed, state: "pk-one=2.0 [now] priority=5"}
  - {module: *repository, do: {repo: $WEB/rpm/now, state: absent}, is: changed, state: pk-one=2.0}
  - before: printf '[next]\nname=Next\nbaseurl=%s\n' $WEB/rpm/next >/tmp/pk.repo
    module: *repository
    do: {repo: /tmp/pk.repo}
    is: changed
    state: pk-one=2.0 [next]
  - {module: *repository, do: {repo: /tmp/pk.repo}, is: ok}
