---
module: ansible.builtin.apt
reset: /srv/packages/use-apt
cleanup: /srv/packages/use-apt off
observe: dpkg-query -Wf '${Package}=${Version}/${db:Status-Abbrev}\n' 'pk-*' 2>/dev/null | grep -v '/[ui]n' | sed 's#/ii##; s/ $//'
not_compared: [stdout, stderr, msg, cache_update_time]
steps:
  - {do: {name: pk-one=1.0}, is: changed, state: pk-one=1.0}
  - {do: {name: [pk-one, " dpkg", pk-one>=0.9]}, is: ok}
  - {do: {name: pk-one=1.*}, is: changed, state: pk-one=1.1}
  - {do: {name: pk-one, state: latest}, is: changed, state: pk-one=2.0}
  - {do: {name: pk-one, state: latest}, is: ok}
  - {do: {name: pk-one=1.0}, is: failed, says: --allow-downgrades}
  - {do: {name: pk-one=9}, is: failed, says: no available installation candidate for pk-one=9}
  - {do: {name: [pk-lib, pk-unknown]}, is: failed, says: No package matching 'pk-unknown' is available}
  - {do: {name: pk-broken}, is: failed, says: "Depends: pk-nowhere"}
  - {do: {name: [pk-lib, pk-cut]}, is: failed, check: changed, says: Failed to fetch}
  - {do: {name: pk-mail}, is: changed, state: pk-mta=1.0 pk-one=2.0}
  - {do: {name: pk-mail}, is: ok}
  - {do: {name: "pk-[mo]*", state: absent}, is: changed, state: pk-mta=1.0/rc pk-one=2.0/rc}
  - {do: {name: [pk-one, pk-unknown], state: absent}, is: ok}
  - {do: {name: [pk-one, pk-mta], state: absent, purge: true}, is: changed, state: ""}
  - {do: {deb: $WEB/apt/loose/pk-local_1.0_all.deb}, is: changed, state: pk-lib=1.0 pk-local=1.0, not_compared: [diff]}
  - {do: {deb: /srv/packages/apt/loose/pk-local_1.0_all.deb}, is: ok, not_compared: [diff]}
  - {do: {name: pk-local, state: absent, autoremove: true, purge: true}, is: changed, state: ""}
  - before: touch /var/lib/dpkg/updates/0000
    do: {name: pk-one}
    is: failed
    check: changed
    says: dpkg --configure -a
  - {before: dpkg --configure -a, do: {name: []}, is: ok}
