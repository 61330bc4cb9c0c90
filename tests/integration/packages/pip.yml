---
module: ansible.builtin.pip
reset: rm -rf /tmp/pk-env; echo pk-app >/tmp/pk-needs
cleanup: rm -rf /tmp/pk-env /tmp/pk-needs
observe: cd /tmp/pk-env/lib/*/site-packages 2>/dev/null && stat -c %n:%a pk*-info 2>/dev/null | sed 's/.dist-info//'
environment:
  python: &index {PIP_NO_INDEX: "1", PIP_FIND_LINKS: /srv/packages/pip}
  gopack: *index
not_compared: [stdout, stderr]
steps:
  - do: {name: pk-one, version: "1.0", virtualenv: /tmp/pk-env, virtualenv_command: /opt/peer/usr/bin/python3 -m venv}
    is: changed
    state: pk_one-1.0:755
  - {do: {name: "pk-one>0.5,<3", virtualenv: pk-env, chdir: /tmp}, is: ok, not_compared: [cmd]}
  - {do: {name: pk-one, state: latest, umask: "027", executable: /tmp/pk-env/bin/pip}, is: changed, state: "pk_one-2.0:750"}
  - {do: {name: pk-one, state: latest, virtualenv: /tmp/pk-env}, is: ok}
  - {do: {requirements: /tmp/pk-needs, virtualenv: /tmp/pk-env}, is: changed, state: "pk_app-1.0:755 pk_one-2.0:750"}
  - {do: {requirements: /tmp/pk-needs, virtualenv: /tmp/pk-env}, is: ok}
  - {do: {name: pk-unknown, virtualenv: /tmp/pk-env}, is: failed, check: changed, says: No matching distribution}
  - {do: {name: [pk-app, PK.One], state: absent, virtualenv: /tmp/pk-env}, is: changed, state: ""}
  - {do: {name: pk-app, state: absent, virtualenv: /tmp/pk-env}, is: ok}
  - {do: {name: pk-app}, is: failed, says: pip needs to be installed, differs: has the pip of the Python that runs it}
