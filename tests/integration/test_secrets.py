"""A marker in every secret option turns up in no output, diff, journal, command line or leftover file."""

import base64
import json
import subprocess
import uuid

import pytest
from harness.lab import ADDRESS
from harness.podman import PODMAN5

pytestmark = pytest.mark.engines

DIR = "/srv/secrets"
MARKER = f"marker{uuid.uuid4().hex}"
TOKEN = base64.b64encode(json.dumps({"client_name": "x", "secret": MARKER, "addresses": []}).encode()).decode()
LXD = {"url": f"https://{ADDRESS}:8443", "trust_password": MARKER}
REMOTE = {"name": "marked", "url": LXD["url"], "config_dir": f"{DIR}/lxd"}
LOGIN = {"username": "u", "password": MARKER}
# Nothing in the lab listens on this port: failures are where secrets tend to leak.
CLOSED = "localhost:9"
WEB = {"url": f"http://{CLOSED}/", "url_username": "u", "url_password": MARKER}
TASKS = [
    ("copy", {"content": MARKER, "dest": f"{DIR}/missing/file"}),
    ("get_url", {**WEB, "dest": f"{DIR}/download"}),
    ("uri", WEB),
    ("lxd_container", {"name": "marked", "state": "absent", **LXD}),
    ("lxd_profile", {"name": "marked", "state": "absent", **LXD}),
    ("lxd_project", {"name": "marked", "state": "absent", **LXD}),
    ("lxd_trust", {"name": "marked", "state": "absent", **LXD}),
    ("lxd_remote", {**REMOTE, "password": MARKER, "accept_certificate": True}),
    ("lxd_remote", {**REMOTE, "token": TOKEN}),
    ("podman_image", {"name": f"{CLOSED}/marked", **LOGIN}),
    ("podman_login", {"registry": CLOSED, "authfile": f"{DIR}/auth.json", **LOGIN}),
    ("podman_secret", {"name": "marked", "data": MARKER}),
    ("podman_secret", {"name": "marked", "data": f"{MARKER}2", "force": True}),
    ("podman_secret", {"name": "marked", "state": "absent"}),
    ("user", {"name": "marked", "password": f"$6${MARKER}", "generate_ssh_key": True, "ssh_key_passphrase": MARKER}),
    ("user", {"name": "marked", "state": "absent", "remove": True}),
]
# These hold a secret in a part of a value.
CONTAINER = {"name": "marked", "image": "localhost/bb", "network": "none", "state": "created"}
QUADLET = {**CONTAINER, "state": "quadlet", "quadlet_dir": f"{DIR}/quadlets"}
IMAGE_QUADLET = {"name": f"{CLOSED}/marked", "state": "quadlet", "quadlet_dir": f"{DIR}/images"}
CREDS = f"--creds=u:{MARKER}"
IN_VALUES = [
    *[("get_url", {"url": f"http://u:{MARKER}{odd}{MARKER}@{CLOSED}/", "dest": DIR}) for odd in ("", "#", "/", "@")],
    ("get_url", {"url": WEB["url"], "dest": DIR, "checksum": f"sha1:http://u:{MARKER}@{CLOSED}/"}),
    ("uri", {"url": f"http://u:{MARKER}@{CLOSED}/", "headers": {"Authorization": f"Bearer {MARKER}"}}),
    ("unarchive", {"src": f"http://u:{MARKER}@{CLOSED}/a.tar", "dest": DIR, "remote_src": True}),
    ("authorized_key", {"user": "root", "key": f"http://u:{MARKER}@{CLOSED}/keys", "path": f"{DIR}/keys"}),
    ("apt_key", {"url": f"http://u:{MARKER}@{CLOSED}/key"}),
    ("docker_volume", {"name": "marked", "docker_host": f"tcp://u:{MARKER}@{CLOSED}"}),
    ("podman_image", {"name": f"{CLOSED}/marked", "pull_extra_args": CREDS}),
    (
        "podman_image",
        {"name": "localhost/bb", "push": True, "push_args": {"dest": f"{CLOSED}/a/b", "extra_args": CREDS}},
    ),
    ("podman_image", {**IMAGE_QUADLET, "pull_extra_args": CREDS}),
    ("podman_image", {**IMAGE_QUADLET, **LOGIN, "arch": "arm64"}),
    ("podman_image", IMAGE_QUADLET),
    ("podman_container", {**CONTAINER, "cmd_args": ["--novel", "--creds", f"u:{MARKER}"]}),
    ("podman_containers", {"containers": [{"name": "-"}, {**CONTAINER, "cmd_args": [CREDS]}]}),
    ("podman_container", {**QUADLET, "cmd_args": [CREDS]}),
    ("podman_container", {**QUADLET, "decryption_key": f"/key:{MARKER}"}),
    ("podman_container", {**QUADLET, "state": "absent"}),
    ("podman_secret", {"name": "marked", "data": MARKER}),
    ("podman_container", {**CONTAINER, "state": "started", "command": "true", "secrets": ["marked,type=env"]}),
    ("podman_container_info", {"name": "marked"}),
    ("podman_secret", {"name": "marked", "data": f"{MARKER}2", "driver": "nonesuch"}),
    ("podman_container", {"name": "marked", "state": "absent"}),
    ("podman_secret", {"name": "marked", "state": "absent"}),
]
BUILD = {"name": "marked", "quadlet_dir": f"{DIR}/builds", "set_working_directory": DIR}
KUBE = "{kind: Pod, metadata: {name: marked}, spec: {containers: [{name: c, image: '" + CLOSED + "/marked'}]}}"
# These run through the binary alone, since the ways in do not differ between modules.
MORE_MODULES = [
    ("docker_image_build", {"name": "a", "path": DIR, "secrets": [{"id": "a", "type": "value", "value": MARKER}]}),
    ("docker_login", {"registry_url": CLOSED, "config_path": f"{DIR}/docker.json", **LOGIN}),
    ("lxd_image", {"alias": "marked", "state": "absent", **LXD}),
    ("lxd_info", LXD),
    ("lxd_network", {"name": "marked", "state": "absent", **LXD}),
    ("lxd_server", LXD),
    ("lxd_snapshot", {"instance": "marked", "name": "marked", "state": "absent", **LXD}),
    ("lxd_storage_pool", {"name": "marked", "state": "absent", **LXD}),
    ("lxd_storage_pool_info", LXD),
    ("lxd_storage_volume", {"name": "marked", "pool": "default", "state": "absent", **LXD}),
    ("lxd_storage_volume_info", {"pool": "default", **LXD}),
    ("podman_play", {"state": "created", "kube_file_content": KUBE, **LOGIN}),
    ("podman_quadlet_build", {**BUILD, **LOGIN}),
    ("podman_quadlet_build", BUILD),
    ("yum_repository", {"name": "marked", "state": "absent", "reposdir": DIR, "proxy_password": MARKER, **LOGIN}),
]
ENV = {"LXD_CONF": f"{DIR}/lxd"}
OURS = ("lxd_", "podman_")


@pytest.fixture(scope="module")
def modules(build):
    return json.loads(subprocess.check_output([build.binary, "--describe"]))


@pytest.fixture(autouse=True)
def nothing_is_left(lab):
    lab.sh(f"rm -rf {DIR}; mkdir {DIR}")
    yield
    patterns = f"{MARKER}\n{TOKEN}\n"
    assert lab.sh("grep -cFf /dev/stdin <(journalctl -b -o export)", stdin=patterns, check=False) == "0"
    places = f"{DIR} /tmp /var/tmp /dev/shm /root/.ansible /root/.config /run/containers/0 /run/user/0"
    places += " /var/lib/gopack"
    assert lab.sh(f"grep -rlsFf /dev/stdin -D skip {places}", stdin=patterns, check=False) == ""
    lab.sh(f"rm -rf {DIR}")


def secret_options(table):
    for row in table or []:
        yield from [row["Name"]] if row["Secret"] else secret_options(row["Options"])


def gives(task, module, option):
    return task[0] == module and f'"{option}":' in json.dumps(task[1])


def test_no_result_program_or_readable_file_gets_a_secret(lab, modules):
    declared = {(name, option) for name, module in modules.items() for option in secret_options(module["Options"])}
    tasks = TASKS + IN_VALUES + MORE_MODULES
    missing = {(name, option) for name, option in declared if not any(gives(task, name, option) for task in tasks)}
    assert not missing, "add a task for each of these secret options"
    # Every command line goes to the folder that is searched for leftovers.
    tracer = f"strace -f -qq -s 9999 -e trace=execve -A -o {DIR}/commands"
    talkative = {"_ansible_verbosity": 4, "_ansible_inject_invocation": True}
    readable = f"find {DIR} /var/lib/gopack -type f -perm /077 -print0 | xargs -0r grep -lFf /dev/fd/3"
    for name, arguments in tasks:
        for check in (True, False):
            options = {"check": check, "diff": True, "env": ENV, "under": "" if check else tracer}
            result = json.dumps(lab.module(name, {**arguments, **talkative}, **options))
            assert MARKER not in result and TOKEN not in result, name
            assert "unknown option" not in result and "missing required" not in result
        assert lab.sh(f"exec 3<&0; {readable}", stdin=MARKER, check=False) == "", name
    assert '"secret", "create"' in lab.sh(f"cat {DIR}/commands")


def test_podman_gets_a_keys_passphrase_in_a_file(lab):
    lab.need_podman5()
    make_key = f"openssl genrsa -traditional -aes128 -passout stdin -out {DIR}/key.pem 2048"
    lab.sh(make_key, stdin=MARKER)
    tracer = f"strace -f -qq -s 9999 -e trace=execve -A -o {DIR}/commands"
    task = {"name": "marked", "image": f"{CLOSED}/marked", "executable": PODMAN5, "retry": 0}
    for passphrase, words in ((MARKER, "connection refused"), (f"{MARKER}2", "password")):
        result = lab.module("podman_container", {**task, "decryption_key": f"{DIR}/key.pem:{passphrase}"}, under=tracer)
        assert words in result["msg"] and MARKER not in json.dumps(result)
    assert "--decryption-key" in lab.sh(f"cat {DIR}/commands")


@pytest.mark.parametrize("entry", ["shim", "interpreter", pytest.param("native", marks=pytest.mark.long)])
def test_no_entry_shows_a_secret(lab, build, modules, entry, tmp_path):
    def spell(name):
        if entry == "interpreter":
            # Ansible's own half of `copy` prints the content in a diff.
            return None if name == "copy" else next(iter(modules[name]["Peers"] or [f"gopack.core.{name}"]))
        return {"shim": f"gopack.core.{name}", "native": name}[entry] if name.startswith(OURS) else None

    tasks = [{spell(name): arguments, "ignore_errors": True} for name, arguments in TASKS if spell(name)]
    for name in {name for name, _ in TASKS if entry == "native" and name.startswith(OURS)}:
        (tmp_path / name).symlink_to(build.binary)
    run = lab.play(
        tasks,
        interpreter="gopack" if entry == "interpreter" else None,
        play={"environment": ENV},
        args=["-vvv", "--diff"],
        pipelining=False,
        # ansible-core 2.19 and later quote the playbook's own lines beside a failure.
        core="2.17",
        env={"ANSIBLE_LIBRARY": str(tmp_path)},
    )
    assert {"changed", "failed"} <= set(run.outcomes)
    assert MARKER not in run.output and TOKEN not in run.output
