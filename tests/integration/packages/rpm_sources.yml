---
module: ansible.builtin.yum_repository
reset: /srv/packages/use-rpm off
cleanup: /srv/packages/use-rpm off
observe: cat /etc/yum.repos.d/*.repo 2>/dev/null | grep . | tr -d ' \t' | sort; rpm -qa --qf '%{summary}\n' gpg-pubkey | grep -o '[a-z]*@example.org'
not_compared: [diff]
steps:
  - do: &repo {name: a, file: pk, description: A, baseurl: ["file:///1", "file:///2"], enabled: false, excludepkgs: [x, y]}
    is: changed
    state: "[a] baseurl=file:///1 enabled=0 exclude=xy file:///2 name=A"
  - {do: *repo, is: ok}
  - {do: {name: a, file: pk, description: A, metalink: m, priority: 5}, is: changed, state: "[a] metalink=m name=A priority=5"}
  - {do: {name: b, file: pk, description: B, mirrorlist: l}, is: changed, state: "[a] [b] metalink=m mirrorlist=l name=A name=B priority=5"}
  - {do: {name: a, file: pk, state: absent}, is: changed, state: "[b] mirrorlist=l name=B"}
  - {do: {name: b, file: pk, state: absent}, is: changed, state: ""}
  - {do: {name: b, description: B}, is: failed, says: "missing: baseurl, mirrorlist, metalink"}
  - {module: &key ansible.builtin.rpm_key, do: {key: $WEB/signer.asc, fingerprint: "$OTHER"}, is: failed, says: does not match}
  - {module: *key, do: {key: $WEB/use-apt}, is: failed, says: Not a public key}
  - {module: *key, do: {key: $WEB/signer.asc, fingerprint: "$SIGNER"}, is: changed, state: signer@example.org}
  - {module: *key, do: {key: /srv/packages/signer.asc}, is: ok}
  - {module: *key, do: {key: "$OTHER"}, is: failed, says: a valid file must be given}
  - {module: *key, do: {key: "$SIGNER", state: absent}, is: changed, state: ""}
  - {module: *key, do: {key: /srv/packages/signer.asc, state: absent}, is: ok}
