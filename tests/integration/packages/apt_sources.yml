---
module: ansible.builtin.apt_repository
reset: /srv/packages/use-apt; cp /srv/packages/signer.asc /etc/apt/keyrings/pk0.asc; echo >/etc/apt/sources.list.d/pk.main
cleanup: rm -f /etc/apt/sources.list.d/127*; /srv/packages/use-apt off
observe: |
  cd /etc/apt/sources.list.d
  for f in *.list *.sources ../keyrings/pk-*; do [ ! -e $f ] || { stat -c %n:%a $f; grep -a '^[#dA-Z][ a-zA-Z-]*[ :]' $f; }; done
not_compared: [diff]
steps:
  - do: {repo: &line "deb [signed-by=/etc/apt/keyrings/pk0.asc] $WEB/apt now main"}
    is: changed
    state: 127_0_0_1_8471_apt.list:644 deb [signed-by=/etc/apt/keyrings/pk0.asc] $WEB/apt now main
    gives: {sources_added: [/etc/apt/sources.list.d/127_0_0_1_8471_apt.list]}
  - {do: {repo: *line, filename: pk}, is: ok}
  - {module: ansible.builtin.apt, do: {name: pk-lib}, is: changed, not_compared: [stdout, stderr, cache_update_time]}
  - {do: {repo: *line, state: absent}, is: changed, state: ""}
  - {do: {repo: deb $WEB/apt now main, filename: pk, update_cache_retries: 1}, is: failed, check: changed, says: is not signed}
  - {do: {repo: deb $WEB/apt}, is: failed, says: Invalid repository string}
  - before: >-
      printf '# mine\n# deb %s now main # why\n' $WEB/apt >/etc/apt/sources.list.d/pk.list
    do: {repo: deb $WEB/apt now main, update_cache: false}
    is: changed
    state: "pk.list:644 # mine deb $WEB/apt now main # why"
  - {do: {repo: deb $WEB/apt now main, state: absent, update_cache: false}, is: changed, state: "pk.list:644 # mine"}
  - before: rm /etc/apt/sources.list.d/pk.list
    module: &deb822 ansible.builtin.deb822_repository
    do: &sources {name: pk-new, uris: $WEB/apt, suites: [now, next], components: main, signed_by: $WEB/signer.gpg, by_hash: false}
    is: changed
    state: >-
      pk-new.sources:644 By-Hash: no Components: main X-Repolib-Name: pk-new Signed-By: /etc/apt/keyrings/pk-new.gpg
      Suites: now next Types: deb URIs: $WEB/apt ../keyrings/pk-new.gpg:644
  - {module: *deb822, do: *sources, is: ok}
  - {module: ansible.builtin.apt, do: {update_cache: true}, is: changed, not_compared: [cache_update_time, changed, cache_updated]}
  - {module: *deb822, do: {<<: *sources, signed_by: $WEB/use-apt}, is: failed, says: no OpenPGP public key, differs: saves any download}
  - module: *deb822
    do: {name: pk-new, uris: $WEB/apt, suites: now, components: main, mode: "0600", signed_by: $KEY_TEXT}
    is: changed
    state: >-
      pk-new.sources:600 Components: main X-Repolib-Name: pk-new Signed-By: Suites: now Types: deb URIs: $WEB/apt
      ../keyrings/pk-new.gpg:644
  - {module: ansible.builtin.apt, do: {name: pk-extra, update_cache: true}, is: changed, not_compared: [stdout, stderr, cache_update_time, cache_updated]}
  - {module: *deb822, do: {name: pk-new, state: absent}, is: changed, state: ""}
