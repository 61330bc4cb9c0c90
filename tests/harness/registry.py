"""A registry in the lab that wants a password."""

from collections.abc import Iterator
from contextlib import contextmanager

from .lab import Lab

ADDRESS = "127.0.0.1:8251"
USER, PASSWORD = "deploy", "s3cr:et 'word"
HTPASSWD = "deploy:$2b$04$gopackgopackgopackgopObJVe7OZvCMsCP1tz0GF1kiwySffpTr6"
FOLDER = "/tmp/lab-registry"
CONFIG = f"""version: 0.1
storage: {{filesystem: {{rootdirectory: {FOLDER}/data}}}}
http: {{addr: "{ADDRESS}"}}
auth: {{htpasswd: {{realm: lab, path: {FOLDER}/htpasswd}}}}
"""
TRUST = "/etc/containers/registries.conf.d/lab-registry.conf"


@contextmanager
def registry(lab: Lab) -> Iterator[str]:
    """Runs an empty registry, which Podman may reach without TLS, as Docker does any on this address."""
    lab.put(f"{FOLDER}/config.yml", CONFIG)
    lab.put(f"{FOLDER}/htpasswd", HTPASSWD)
    lab.put(TRUST, f'[[registry]]\nlocation = "{ADDRESS}"\ninsecure = true\n')
    lab.sh(f"systemd-run --collect -u lab-registry docker-registry serve {FOLDER}/config.yml")
    try:
        lab.sh(f"timeout 60 bash -c 'until : </dev/tcp/{ADDRESS.replace(':', '/')}; do sleep 0.1; done'")
        yield ADDRESS
    finally:
        lab.sh(f"systemctl stop lab-registry; rm -rf {FOLDER} {TRUST}")
