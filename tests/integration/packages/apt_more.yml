---
module: ansible.builtin.apt
reset: /srv/packages/use-apt
cleanup: /srv/packages/use-apt off
observe: >-
  dpkg-query -Wf '${Package}=${Version}/${db:Status-Abbrev}\n' 'pk-*' 2>/dev/null | grep -v '/[ui]n' | sed 's#/ii##; s/ $//';
  apt-mark showauto 'pk-*' | sed 's/^/auto:/'; cat /run/pk-policy 2>/dev/null; ls /usr/sbin/policy-rc.d* 2>/dev/null
not_compared: [stdout, stderr, msg, cache_update_time]
steps:
  - {do: {name: pk-one, only_upgrade: true, state: latest}, is: ok}
  - {do: {name: pk-nowhere}, is: failed, says: No package matching}
  - {do: {name: pk-on.}, is: failed, says: No package matching}
  - {do: {name: dpkg-}, is: failed, says: No package matching}
  - {do: {name: --purge}, is: failed, says: No package matching}
  - {do: {name: ""}, is: failed, says: No package matching}
  - {do: {name: pk-z*}, is: failed, says: No package(s) matching}
  - {do: {name: pk-z*, state: absent}, is: failed, says: No package(s) matching}
  - {do: {name: pk-either}, is: failed, says: no installation candidate}
  - {do: {name: pk-one=1=2}, is: failed, says: invalid package spec}
  - {do: {name: pk-one=1.0}, is: changed, state: pk-one=1.0}
  - {do: {name: pk-one>=1.1}, is: changed, state: pk-one=2.0}
  - {do: {name: pk-one>=3}, is: failed, says: no available installation candidate}
  - {do: {name: pk-one, state: latest, default_release: next}, is: changed, state: pk-one=3.0}
  - {do: {name: pk-one=1.0, allow_downgrade: true}, is: changed, state: pk-one=1.0}
  - {do: {name: pk-one=2.0, state: absent}, is: ok}
  - {do: {name: pk-rival, fail_on_autoremove: true}, is: failed, says: remove is disabled}
  - {do: {deb: /srv/packages/apt/loose/pk-hostile_1.0_all.deb}, is: failed, says: Conflicts with the installed package 'pk-one'}
  - {do: {deb: /srv/packages/apt/loose/pk-needy_1.0_all.deb}, is: failed, says: Dependency is not satisfiable}
  - {do: {deb: /srv/packages/apt/pool/now/pk-cut_1.0_all.deb}, is: failed, says: dpkg-deb}
  - {do: {deb: $WEB/missing.deb}, is: failed, says: "404"}
  - {module: ansible.builtin.dpkg_selections, do: {name: pk-one, selection: hold}, is: changed, state: pk-one=1.0/hi, not_compared: [diff]}
  - {module: ansible.builtin.dpkg_selections, do: {name: pk-one, selection: hold}, is: ok}
  - {module: ansible.builtin.dpkg_selections, do: {name: pk-unknown, selection: hold}, is: failed, says: Failed to find package}
  - {do: {upgrade: dist}, is: ok, not_compared: [diff]}
  - {do: {name: pk-one, state: latest}, is: failed, says: Held packages}
  - {do: {name: pk-one=1.1, allow_change_held_packages: true}, is: changed, state: pk-one=1.1}
  - before: "printf 'Package: pk-one\\nPin: version 1.1\\nPin-Priority: 1000\\n' >/etc/apt/preferences.d/pk"
    do: {name: pk-one, state: latest}
    is: ok
  - {before: rm /etc/apt/preferences.d/pk, do: {name: "*", state: latest}, is: changed, state: pk-one=2.0}
  - {do: {upgrade: safe}, is: ok, not_compared: [diff]}
  - {do: {name: pk-one, state: absent, purge: true}, is: changed, state: ""}
  - {do: {name: pk-app, install_recommends: false}, is: changed, state: "pk-app=1.0 pk-lib=1.0 auto:pk-lib"}
  - {do: {name: pk-lib}, is: ok, state: pk-app=1.0 pk-lib=1.0}
  - {do: {name: "pk-*", state: absent, purge: true}, is: changed, state: ""}
  - {do: {name: pk-app}, is: changed, state: "pk-app=1.0 pk-extra=1.0 pk-lib=1.0 auto:pk-extra auto:pk-lib"}
  - {before: dpkg --purge pk-app >/dev/null, do: {autoremove: true, purge: true}, is: changed, state: ""}
  - {do: {autoremove: true}, is: ok}
  - {do: {autoclean: true}, is: ok, not_compared: [diff]}
  - {do: {clean: true}, is: changed, differs: always changed}
  - {do: {clean: true}, is: ok, differs: always changed}
  - {do: {name: pk-one, state: build-dep}, is: changed, state: pk-lib=1.0}
  - {do: {name: pk-one, state: build-dep}, is: ok}
  - {do: {deb: /srv/packages/apt/loose/pk-local_2.0_all.deb}, is: changed, state: pk-lib=1.0 pk-local=2.0, not_compared: [diff]}
  - {do: {deb: /srv/packages/apt/loose/pk-local_1.0_all.deb}, is: failed, says: A later version is already installed}
  - do: {deb: /srv/packages/apt/loose/pk-local_1.0_all.deb, allow_downgrade: true}
    is: changed
    state: pk-lib=1.0 pk-local=1.0
    not_compared: [diff]
  - do: {deb: /srv/packages/apt/loose/pk-needy_1.0_all.deb, force: true}
    is: changed
    state: pk-lib=1.0 pk-local=1.0 pk-needy=1.0
    not_compared: [diff]
  - {do: {state: fixed, purge: true}, is: changed, state: pk-lib=1.0 pk-local=1.0 pk-needy=1.0/rc, differs: does nothing}
  - {before: /srv/packages/use-apt, do: {name: pk-service, policy_rc_d: 101}, is: changed, state: pk-service=1.0 101}
  - {before: /srv/packages/use-apt, do: {name: pk-fails}, is: failed, check: changed, state: pk-fails=1.0/iF, says: post, gives: {changed: true}}
  - {before: touch /run/pk-works, do: {name: pk-fails}, is: changed, state: pk-fails=1.0}
  - {do: {update_cache: true}, is: ok, check: changed, gives: {cache_updated: true}, differs: goes by the folder's time}
  - {do: {cache_valid_time: 3600}, is: ok, gives: {cache_updated: false}, differs: goes by the folder's time}
  - before: rm /var/lib/apt/pk/lists/*Release /var/lib/apt/pk/lists/*main*
    do: {cache_valid_time: 3600}
    is: changed
    differs: takes no lists for fresh lists
  - before: rm /var/lib/apt/pk/lists/*Release /var/lib/apt/pk/lists/*main*
    do: {name: pk-lib}
    is: changed
    check: failed
    state: pk-fails=1.0 pk-lib=1.0
    differs: fetches the lists only if it lacks python3-apt
  - before: echo 'deb http://127.0.0.1:1/ now main' >/etc/apt/sources.list.d/pk.list; echo 'Acquire::Retries 0;' >/etc/apt/apt.conf.d/pk2
    do: {update_cache: true, update_cache_retries: 1}
    is: failed
    check: changed
    says: Failed to update apt cache
