---
reset: /srv/packages/use-rpm
cleanup: /srv/packages/use-rpm off; rm -rf /tmp/pk-downloads
observe: rpm -qa --qf '%{name}=%{version}\n' 'pk-*' | sort; ls /tmp/pk-downloads 2>/dev/null
not_compared: [diff]
steps:
  - {do: {name: pk-one-1.1}, is: changed, state: pk-one=1.1, gives: {results: ["Installed: pk-one-1.1-1.noarch"]}}
  - {do: {name: "pk-one, pk-one.noarch, pk-one >= 1.0, /opt/pk/pk-one, pk-one-1.0"}, is: ok, says: Nothing to do}
  - {do: {name: pk-one-1.0, allow_downgrade: true}, is: changed, state: pk-one=1.0, not_compared: [results]}
  - do: {name: [pk-one, pk-mail], state: latest}
    is: changed
    state: pk-mta=1.0 pk-one=2.0
    gives: {results: ["Installed: pk-mta-1.0-1.noarch", "Installed: pk-one-2.0-1.noarch", "Removed: pk-one-1.0-1.noarch"]}
  - {do: {name: pk-mail}, is: ok}
  - {do: {name: "*", state: latest, enablerepo: [next, unknown], exclude: pk-o*}, is: ok}
  - {do: {name: "*", state: latest, enablerepo: "ne*"}, is: changed, state: pk-mta=1.0 pk-one=3.0}
  - {do: {name: pk-lib, disablerepo: "*"}, is: failed}
  - do: {name: [pk-lib, pk-unknown]}
    is: failed
    says: Failed to install some of the specified packages
    gives: {failures: [No package pk-unknown available.]}
  - {do: {name: pk-broken}, is: failed, says: nothing provides pk-nowhere}
  - {do: {name: pk-rival}, is: failed, says: Depsolve Error}
  - {do: {name: [pk-lib, pk-cut]}, is: failed, check: changed, says: pk-cut}
  - {do: {name: /srv/packages/rpm/loose/pk-unsigned-1.0.rpm}, is: failed, check: changed, says: is not signed}
  - {do: {name: [pk-m*, pk-one, pk-unknown], state: absent}, is: changed, state: "", not_compared: [results]}
  - {do: {name: pk-one, state: absent}, is: ok, not_compared: [results]}
  - {do: {name: pk-one, state: latest, update_only: true}, is: ok}
  - {do: {name: "@Small Tools"}, is: changed, state: pk-lib=1.0 pk-mta=1.0, not_compared: [results]}
  - {do: {name: "@pk-tools", state: latest}, is: ok, not_compared: [results, msg], differs: reports a group's upgrade with no packages}
  - {do: {name: "@pk-tools", state: absent}, is: changed, state: ""}
  - {do: {name: $WEB/rpm/loose/pk-local-2.0.rpm}, is: changed, state: pk-lib=1.0 pk-local=2.0, not_compared: [results]}
  - {do: {name: /srv/packages/rpm/loose/pk-local-1.0.rpm}, is: ok, differs: dnf5 downgrades}
  - {do: {name: pk-local, state: absent}, is: changed, state: pk-lib=1.0}
  - {do: {autoremove: true}, is: changed, state: ""}
  - {do: {name: [pk-app, pk-a-*]}, is: changed, state: pk-a-name-that-is-far-too-long-for-one-line-of-a-table=1.0 pk-app=1.0 pk-extra=1.0 pk-lib=1.0}
  - {do: {list: pk-extra}, is: ok}
  - {do: {list: repos}, is: ok, gives: {results: [{repoid: now, state: enabled}]}, differs: dnf5 lists @System too}
  - {do: {update_cache: true}, is: ok, says: Cache updated}
  - {before: /srv/packages/use-rpm, do: {name: pk-app, install_weak_deps: false}, is: changed, state: pk-app=1.0 pk-lib=1.0}
  - do: {name: /srv/packages/rpm/loose/pk-unsigned-1.0.rpm, disable_gpg_check: true}
    is: changed
    state: pk-app=1.0 pk-lib=1.0 pk-unsigned=1.0
    not_compared: [results]
  - {before: /srv/packages/use-rpm, do: {name: pk-lib, download_only: true, download_dir: /tmp/pk-downloads}, is: changed, state: pk-lib-1.0.rpm}
