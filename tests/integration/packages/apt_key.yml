---
module: ansible.builtin.apt_key
reset: /srv/packages/use-apt; rm -f /etc/apt/trusted.gpg.d/[0-9A-F]*.gpg
cleanup: /srv/packages/use-apt off; rm -f /etc/apt/trusted.gpg.d/[0-9A-F]*.gpg /etc/apt/trusted.gpg~
observe: >-
  for f in /etc/apt/trusted.gpg /etc/apt/trusted.gpg.d/[0-9A-F]*.gpg /etc/apt/keyrings/pk.gpg; do
  gpg --show-keys $f 2>/dev/null | grep -o '[a-z]*@example.org' | sed "s#@.*##; s#^#$(echo $f | cut -c10-16):#"; done
steps:
  - {do: {url: $WEB/signer.asc}, is: changed, state: "trusted:signer"}
  - {do: {id: "$SIGNER", url: $WEB/missing}, is: ok}
  - before: sed -i 's/\[.*\]//' /etc/apt/sources.list.d/pk.main; rm /var/lib/apt/pk/lists/*Release
    module: ansible.builtin.apt
    do: {update_cache: true, update_cache_retries: 1}
    is: changed
    not_compared: [cache_update_time, changed, cache_updated]
  - {do: {file: /srv/packages/other.gpg, keyring: /etc/apt/keyrings/pk.gpg}, is: changed, state: "trusted:signer keyring:other"}
  - {do: {data: $KEY_TEXT, keyring: /etc/apt/keyrings/pk.gpg}, is: changed, state: "trusted:signer keyring:other keyring:signer"}
  - {do: {id: "0x$OTHER", keyring: /etc/apt/keyrings/pk.gpg, state: absent}, is: changed, state: "trusted:signer keyring:signer"}
  - {do: {id: "$OTHER", state: absent}, is: ok}
  - {do: {url: $WEB/signer.gpg, state: absent}, is: changed, state: "keyring:signer"}
  - {do: {id: "$OTHER", url: $WEB/signer.asc}, is: failed, says: "is $SIGNER, not $OTHER", differs: trusts the key and then fails}
  - {do: {url: $WEB/expired.asc}, is: failed, says: has expired, differs: trusts the key and then fails}
  - {do: {url: $WEB/use-apt}, is: failed, says: no OpenPGP public key}
  - {do: {url: $WEB/missing}, is: failed, says: "404"}
  - {do: {id: nonsense}, is: failed, says: Invalid key_id}
