---
module: community.general.pacman
reset: /srv/packages/use-pacman off
cleanup: /srv/packages/use-pacman off
observe: pacman -Q 2>/dev/null | grep pk- | tr ' ' =; pacman -Qdq 2>/dev/null | sed -n 's/^pk-/dependency:&/p'
not_compared: [stdout, stderr]
steps:
  - {do: {update_cache: true}, is: changed, differs: cannot list a database that is missing}
  - {do: {update_cache: true}, is: ok, check: changed}
  - {do: {name: /srv/packages/pacman/pk-one-1.0-1-any.pkg.tar.gz}, is: changed, state: pk-one=1.0-1}
  - {do: {name: [pk-one, /srv/packages/pacman/pk-one-1.0-1-any.pkg.tar.gz]}, is: ok}
  - {do: {name: pk-one, state: latest}, is: changed, state: pk-one=2.0-1}
  - {before: pacman -U --noconfirm /srv/packages/pacman/pk-one-1.0* >/dev/null 2>&1, do: {upgrade: true}, is: changed, state: pk-one=2.0-1}
  - {do: {upgrade: true}, is: ok}
  - {do: {name: pk-one, reason: dependency, reason_for: all}, is: changed, state: "pk-one=2.0-1 dependency:pk-one"}
  - {do: {name: [pk-one, pk-unknown], state: absent, remove_nosave: true}, is: changed, state: ""}
  - {do: {name: pk-unknown}, is: failed, says: "target not found: pk-unknown"}
  - {do: {name: pk-broken}, is: failed, says: pk-nowhere}
  - {do: {name: pk-tools}, is: changed, state: pk-hammer=1.0-1 pk-saw=1.0-1}
  - {do: {name: pk-tools}, is: ok}
  - {do: {name: pk-tools, state: absent}, is: changed, state: ""}
  - {do: {name: pk/pk-app}, is: changed, state: "pk-app=1.0-1 pk-lib=1.0-1 dependency:pk-lib", gives: {packages: [pk-app, pk-lib]}}
  - {do: {name: pk-lib, state: absent}, is: failed, says: breaks dependency}
  - {before: touch /var/lib/pacman/db.lck, do: {name: pk-one}, is: failed, check: changed, says: unable to lock database}
  - {before: rm /var/lib/pacman/db.lck, do: {name: pk-app, state: absent, extra_args: --recursive}, is: changed, state: ""}
