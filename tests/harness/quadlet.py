"""What the Quadlet tests share."""

import contextlib
import functools
import json
import re

from .podman import PODMAN5, QUADLET_GENERATOR

AWKWARD = [
    "two words",
    "it's",
    '"quoted"',
    "50% %h %%",
    "$HOME",
    "${HOME} $$ $(id)",
    "back\\slash\\",
    "line\nbreak\ttab",
    " é ",
    "#no ;comment",
    ";",
    "",
    "-dash",
]


def systemctl(podman):
    return "systemctl" if podman.user == "root" else "systemctl --user"


def remove_services(podman, prefix):
    """Stops the Quadlets whose names begin with `prefix`, and removes their files."""
    files = ("/etc" if podman.user == "root" else "~/.config") + f"/containers/systemd/{prefix}*"
    control = systemctl(podman)
    podman.lab.sh(
        f"if ls {files}; then {control} stop '{prefix}*'; rm -r {files};"
        f" {control} daemon-reload; {control} reset-failed '{prefix}*'; fi",
        podman.user,
    )


def generated(lab, folder, generator=QUADLET_GENERATOR):
    """The podman commands that the generator makes of a folder, as one text with no quoting."""
    ran = lab.run(f"QUADLET_UNIT_DIRS={folder} PODMAN=podman {generator} -dryrun")
    assert ran.returncode == 0, ran.stderr
    lines = re.findall(r"^ExecStart(?:Pre)?=(.*)", ran.stdout, re.MULTILINE)
    return " ".join(lines).replace('"', "").replace("\\x20", " ") + " "


# For each older Podman, the keys that came after it and up to the next one here, as regular expressions.
LATER_KEYS = {
    "4.4.1": "Health.* IP6? LogDriver Mount Rootfs Secret Tmpfs UserNS HostName Pull Sysctl WorkingDir DNS.* PidsLimit"
    " ShmSize Ulimit (Sub)?[UG]IDMap GlobalArgs ReadOnlyTmpfs NetworkName VolumeName",
    "4.9.3": "Entrypoint Pod StopTimeout GroupAdd LogOpt NetworkAlias StopSignal",
    "5.2.0": "AddHost CgroupsMode ServiceName",
}


@contextlib.contextmanager
def older_generator(lab, version):
    """Makes a stand-in for that Podman's generator the system's, and gives its path.

    It tells its version as that generator does, refuses the later keys, and leaves the rest to Podman 5's.
    Every Quadlet of root's is affected, so the test must be marked `engines`.
    """
    lab.need_podman5()
    later = "|".join(key for release, keys in LATER_KEYS.items() if release >= version for key in keys.split())
    answer = "echo flag provided but not defined: -version >&2; exit 2" if version < "4.5" else f"echo {version}; exit"
    path = "/run/systemd/system-generators/podman-system-generator"
    script = f"""#!/bin/sh
if [ "$1" = -version ]; then {answer}; fi
if grep -rE '^({later})=' "${{QUADLET_UNIT_DIRS:-/etc/containers/systemd}}" >&2; then exit 1; fi
PODMAN={lab.sh(f"command -v {PODMAN5}")} exec {QUADLET_GENERATOR} "$@"
"""
    lab.put(path, script, mode="755")
    try:
        yield path
    finally:
        lab.sh(f"rm -f {path}")


SAMPLES = {"int": 7, "list": ["x"], "dict": {"k": "v"}}
SPECIAL = {
    "log_opt": {"tag": "t", "path": "/p"},
    "expose": ["80"],
    "pod": "p2-q.pod",
    "restart_policy": "always",
    "mount": ["type=bind,src=/a,dst=/b"],
    "publish": ["80:80"],
    "opt": {"mtu": 1400},
}
# These steer the module, cannot stand beside the others, or make the peer crash.
LEFT_OUT = {
    "container": ("generate_systemd", "cmd_args", "userns", "sub"),
    "pod": ("generate_systemd", "userns", "sub", "blkio_weight_device"),
    "network": ("net_config", "debug"),
    "volume": (),
    "image": ("build", "push", "auth_file", "pull_extra_args", "platform"),
}


@functools.cache
def peer_manuals(lab, collections):
    modules = [f"containers.podman.podman_{kind}" for kind in LEFT_OUT]
    env = lab.ansible_env() | ({"ANSIBLE_COLLECTIONS_PATH": collections} if collections else {})
    return json.loads(lab.controller(["ansible-doc", "--json", *modules], env).stdout)


def every_option(lab, kind, truth=True, collections=None):
    """A task with a value for each option that the peer's module has: the newest peer's, or that in `collections`."""
    manual = peer_manuals(lab, collections)[f"containers.podman.podman_{kind}"]
    task = {"name": "p2-q", "state": "quadlet"}
    for name, row in manual["doc"]["options"].items():
        sample = {**SAMPLES, "bool": truth}.get(row["type"], "x")
        if "choices" in row:
            sample = row["choices"][:1] if row["type"] == "list" else row["choices"][0]
        if not name.startswith(("name", "state", "executable", "quadlet_", *LEFT_OUT[kind])):
            task[name] = SPECIAL.get(name, sample)
    if kind == "container":
        # The two exclude each other.
        del task["no_hosts" if truth else "etc_hosts"]
    return task
