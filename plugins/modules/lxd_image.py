#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: lxd_image
short_description: Copy, import, publish and delete LXD and Incus images
description:
  - Makes an alias stand for an image, which comes from a remote, from files or from an instance.
  - The alias moves to another image only once that one is whole. The image that it stood for is kept.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Takes C(module_defaults) from C(group/gopack.core.lxd).
options:
  alias:
    description: The image's name, as C(ALIAS) or C(REMOTE:ALIAS).
    type: str
    required: true
    aliases:
      - name
  auto_update:
    description: Whether the server keeps an image from an image server up to date. Unset, it is left alone.
    type: bool
  client_cert:
    description: The client's certificate. Defaults to C(client.crt) in C(config_dir).
    type: path
    aliases:
      - cert_file
  client_key:
    description: The client's key. Defaults to C(client.key) in C(config_dir).
    type: path
    aliases:
      - key_file
  config_dir:
    description: The folder of the client's files. For LXD it defaults to C($LXD_CONF), else C(~/snap/lxd/common/config) where lxc is the snap, else C(~/.config/lxc). For Incus it defaults to C($INCUS_CONF), else C(~/.config/incus).
    type: path
  engine:
    description: Whose local socket and whose C(config_dir) to use. C(auto) takes the engine that is there, and LXD when both are. It finds a named remote in the folder of either.
    type: str
    default: auto
    choices:
      - auto
      - lxd
      - incus
  file:
    description: 'The image to import, on the host that the task runs on: a whole image''s tarball, or the metadata''s if C(rootfs) is given.'
    type: path
  instance:
    description: The stopped instance to publish, or C(INSTANCE/SNAPSHOT). It is published if the alias does not exist.
    type: str
  project:
    description: The project to work in. Defaults to the remote's, or else C(default).
    type: str
  properties:
    description: Properties to hold, such as C(description). Others are left alone, and a null unsets one.
    type: dict
  public:
    description: Whether clients that the server does not trust may copy the image. Unset, it is left alone.
    type: bool
  refresh:
    description: Although the alias exists, publish C(instance) again, or look for a newer image on an image server. Files, and images on servers that trust this client, are always compared by fingerprint.
    type: bool
    default: false
  remote:
    description: The server, by its name in the files of lxc or incus. The same as C(REMOTE:) before a name.
    type: str
  rootfs:
    description: The root file system or disk of an image in two files.
    type: path
  server_cert:
    description: The server's certificate, as a path or as PEM text. Unset, the one that a remote has pinned for the address is used, or else the system's authorities.
    type: str
  snap_url:
    description: Where the snap's socket is. It is the local socket if it exists.
    type: str
    default: unix:/var/snap/lxd/common/lxd/unix.socket
  source:
    description: 'The image to copy: C(REMOTE:ALIAS), an alias on the server itself, or a mapping like the C(source) of C(gopack.core.lxd_container).'
    type: raw
  state:
    description: C(absent) removes the alias, and the image too unless it has other aliases.
    type: str
    default: present
    choices:
      - present
      - absent
  target:
    description: The cluster member that C(instance) must be on. An image itself belongs to the whole cluster.
    type: str
  trust_password:
    description: Enrols the client's certificate first, if the server does not trust it yet. Never shown in results.
    type: str
  type:
    description: Which kind of image to take from an image server, or what C(rootfs) holds.
    type: str
    default: container
    choices:
      - container
      - virtual-machine
  url:
    description: 'The server, by address: C(https://host:port), C(host), C(host:port) or C(unix:PATH). With neither this nor a remote, it is the local socket: C($LXD_SOCKET), the one in C($LXD_DIR), the snap''s or the package''s. For Incus it is C($INCUS_SOCKET), the one in C($INCUS_DIR), or the package''s.'
    type: str
    default: unix:/var/lib/lxd/unix.socket
"""

EXAMPLES = r"""
- name: Copy an image from an image server
  gopack.core.lxd_image:
    alias: hostb:debian
    source: images:debian/13
    auto_update: true

- name: Import an image in two files
  gopack.core.lxd_image:
    alias: app
    file: /srv/images/meta.tar.xz
    rootfs: /srv/images/rootfs.squashfs

- name: Publish a snapshot
  gopack.core.lxd_image:
    alias: app-base
    instance: builder/ready
"""

RETURN = r"""
actions:
  description: What was done, of C(create), C(set_alias), C(update), C(delete_alias) and C(delete).
  type: list
  returned: always
fingerprint:
  description: The image that the alias stands for.
  type: str
  returned: state is present, and the image is known
logs:
  description: The requests made to LXD, without their bodies.
  type: list
  returned: Ansible runs with -vvvv
old_state:
  description: C(present) or C(absent), before the task.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.lxd_image, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
