---
- module: podman_network
  tasks:
    - {name: scenario-n, subnet: 10.43.8.0/24}
    - {name: scenario-n, subnet: 10.43.9.0/24, internal: true}
    - {name: scenario-n, state: absent, force: true}
  observe: >-
    podman network inspect scenario-n | grep -v network_interface;
    podman ps --all --filter network=scenario-n --format '{{.Names}}'
  cleanup: podman rm -fi -t0 scenario-nm; podman network rm -f scenario-n
  faults:
    use: podman run -d --name scenario-nm --network scenario-n --stop-signal 9 localhost/bb sleep 1d
    resume: podman start scenario-nm
    once: {recreate: true}
    refused:
      - {name: scenario-n, driver: nonesuch, recreate: true}

- module: podman_volume
  tasks:
    - {name: scenario-v}
    - {name: scenario-v, label: {tier: data}}
    - {name: scenario-v, state: absent}
  observe: >-
    podman volume inspect scenario-v | grep -v LockNumber; podman volume ls -q | grep scenario-v;
    cat /var/lib/containers/storage/volumes/scenario-v/_data/*
  cleanup: podman volume rm -f scenario-v
  faults:
    use: echo kept >/var/lib/containers/storage/volumes/scenario-v/_data/file
    once: {recreate: true}
    refused:
      - {name: scenario-v, options: [nonsense=1], recreate: true}

- module: podman_secret
  tasks:
    - {name: scenario-s, data: first-word}
    - {name: scenario-s, data: second-word}
    - {name: scenario-s, state: absent}
  observe: >-
    podman secret inspect scenario-s --format '{{.ID}}'; podman secret inspect scenario-s2 --format '{{.Spec.Name}}';
    grep -so '"[^"]*"' /var/lib/containers/storage/secrets/filedriver/secretsdata.json | grep -v '^"[0-9a-f]*"$' | sort | cut -c-30
  cleanup: podman secret rm scenario-s; podman secret rm scenario-s2
  faults:
    use: seq 5000 | podman secret create scenario-s2 -
    refused:
      - {name: scenario-s, data: third-word, driver: nonesuch}

# Check mode cannot know the ID of an image that is yet to be pulled or built, so those diffs differ by design.
- module: podman_image
  setup: podman tag localhost/bb localhost/scenario-i:1
  tasks:
    - {name: localhost/scenario-i, tag: "1", state: absent}
  observe: podman image exists localhost/scenario-i:1 && echo exists
  cleanup: podman untag localhost/bb localhost/scenario-i:1

- module: podman_login
  setup: |
    mkdir /tmp/scenario-login && cd /tmp/scenario-login
    echo '{version: 0.1, storage: {inmemory: {}}, http: {addr: "127.0.0.1:8251"}}' >config.yml
    systemd-run --collect -u scenario-registry docker-registry serve /tmp/scenario-login/config.yml
    timeout 60 bash -c 'until : </dev/tcp/127.0.0.1/8251; do sleep 0.1; done'
  tasks:
    - {registry: "127.0.0.1:8251", authfile: /tmp/scenario-login/auth.json, tlsverify: false, username: a, password: first-word}
    - {registry: "127.0.0.1:8251", authfile: /tmp/scenario-login/auth.json, tlsverify: false, username: b, password: second-word}
  observe: cat /tmp/scenario-login/auth.json
  cleanup: systemctl stop scenario-registry; rm -rf /tmp/scenario-login

- module: podman_logout
  setup: |
    echo '{"auths": {"127.0.0.1:8": {"auth": "YTpi"}, "127.0.0.1:9": {"auth": "YTpi"}}}' >/tmp/scenario-logout.json
  tasks:
    - {registry: "127.0.0.1:9", authfile: /tmp/scenario-logout.json}
    - {all: true, authfile: /tmp/scenario-logout.json}
  observe: cat /tmp/scenario-logout.json
  cleanup: rm -f /tmp/scenario-logout.json
