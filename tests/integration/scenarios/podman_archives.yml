---
- module: podman_save
  setup: podman tag localhost/bb localhost/sc-save
  tasks:
    - {image: localhost/bb, dest: /tmp/sc-save.tar}
    - {image: localhost/sc-save, dest: /tmp/sc-save.tar}
  observe: tar -xOf /tmp/sc-save.tar manifest.json; ls -A /tmp | grep gopack-archive
  cleanup: podman rmi localhost/sc-save; rm -f /tmp/sc-save.tar

- module: podman_export
  setup: podman volume create sc-export
  tasks:
    - {volume: sc-export, dest: /tmp/sc-export.tar}
  observe: stat -c %s /tmp/sc-export.tar; ls -A /tmp | grep gopack-archive
  cleanup: podman volume rm sc-export; rm -f /tmp/sc-export.tar

- module: podman_load
  setup: >-
    podman tag localhost/bb localhost/sc-load && podman save -qo /tmp/sc-load.tar localhost/sc-load &&
    podman rmi localhost/sc-load
  tasks:
    - {input: /tmp/sc-load.tar}
  observe: podman images -q localhost/sc-load
  cleanup: podman rmi localhost/sc-load; rm -f /tmp/sc-load.tar

- module: podman_tag
  tasks:
    - {image: localhost/bb, target_names: [sc-tag, "docker.io/sc-tag:1"]}
  observe: podman images --format '{{.Repository}}:{{.Tag}}' | grep sc-tag | sort
  cleanup: podman rmi localhost/sc-tag docker.io/library/sc-tag:1

- module: podman_prune
  setup: podman volume create --label sc-prune=1 sc-prune
  tasks:
    - {volume: true, volume_filters: {label: {sc-prune: 1}}}
  observe: podman volume ls -q | grep sc-prune
  cleanup: podman volume rm sc-prune

- module: podman_system_connection
  tasks:
    - {name: sc-connection, destination: "unix:///run/one.sock"}
    - {name: sc-connection, destination: core@example.test, port: 2222, socket_path: /run/two.sock, default: true}
    - {name: sc-connection, new_name: sc-renamed}
    - {name: sc-renamed, state: absent}
  observe: podman system connection list | grep sc-
  # Podman 4 keeps connections in containers.conf, and drops the lab's `pids_limit = 0` when it writes that file.
  setup: cp /etc/containers/containers.conf /etc/containers/sc-saved
  cleanup: |
    test -e /etc/containers/sc-saved || exit
    podman system connection remove sc-connection; podman system connection remove sc-renamed
    mv /etc/containers/sc-saved /etc/containers/containers.conf
