"""The three container connections, directly and through SSH."""

import hashlib
import json
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import lxd
from harness.lab import ADDRESS, KEY, SSH_OPTIONS
from harness.lab import NAME as LAB

pytestmark = pytest.mark.engines

NAME, STOPPED, DEBIAN = "lx-conn", "lx-conn-stopped", "lx-conn-debian"
ENGINES = ("lxd", "podman", "docker")
THROUGH_SSH = {
    "gopack_ssh_host": f"root@{ADDRESS}:22",
    "ansible_ssh_private_key_file": str(KEY),
    "ansible_ssh_common_args": " ".join(SSH_OPTIONS),
}


def remove_containers(lab):
    names = f"{NAME} {STOPPED}"
    lab.sh(f"podman rm -fi -t0 {names} {DEBIAN}; docker rm -f {names}", check=False)
    for name in names.split():
        lxd.lxc(lab, f"stop -f {name}", check=False)
        lxd.lxc(lab, f"delete -f {name}", check=False)


@pytest.fixture(scope="module", autouse=True)
def containers(lab):
    remove_containers(lab)
    with lxd.tiny_image(lab, "lx-conn-image") as image:
        lxd.lxc(lab, f"launch {image} {NAME}")
        lxd.lxc(lab, f"init {image} {STOPPED}")
        for engine in ("podman", "docker"):
            lab.sh(f"""set -e; {engine} create --name {STOPPED} --network none localhost/bb sleep 1d
                {engine} run -d --name {NAME} --network none localhost/bb sleep 1d
                {engine} exec {NAME} sh -c 'echo app:x:1000:1000::/home/app:/bin/sh >>/etc/passwd
                    mkdir -p /root /home/app; chown 1000 /home/app; chmod 1777 /tmp'""")
        yield
        remove_containers(lab)


def enrol(lab, folder):
    task = {"name": "hostb", "url": ADDRESS, **lxd.credential(lab)}
    request = json.dumps({**task, "config_dir": str(folder), "_ansible_module_name": "lxd_remote"})
    assert b'"changed":true' in lab.controller([lab.build.binary, "--task"], input=request.encode()).stdout


@pytest.fixture(scope="module")
def remote(lab, tmp_path_factory):
    """The controller's environment, in which the lab's LXD is the remote `hostb`."""
    folder = tmp_path_factory.mktemp("lxc")
    enrol(lab, folder)
    yield {"LXD_CONF": str(folder)}
    lxd.revoke(lab, (folder / "client.crt").read_text())


def inside(lab, engine, command):
    return lab.sh(
        f"{lxd.CLIENT if engine == 'lxd' else engine} exec {NAME} {'--' * (engine == 'lxd')} {command} </dev/null"
    )


def through_ssh(engine, **more):
    return {"ansible_connection": f"gopack.core.{engine}", "ansible_host": NAME, **THROUGH_SSH, **more}


def direct(**more):
    return {"ansible_connection": "gopack.core.lxd", "ansible_host": f"hostb:{NAME}", **more}


def play(lab, hosts, tasks, **options):
    """Runs tasks on an inventory of its own, and returns each host's results."""
    inventory = lab.write_playbook(json.dumps({"all": {"hosts": hosts}}))
    run = lab.play(tasks, host="all", args=["-i", inventory], **options)
    return {host: [result for result in run if result["_host"] == host] for host in hosts}


@pytest.mark.versions
def test_commands_and_files_arrive_whole(lab, remote, tmp_path):
    content = random.Random(1).randbytes(3_000_000) + b"\x10\x11\r\n"
    hosts = {engine: through_ssh(engine, ansible_user="app") for engine in ENGINES}
    hosts["https"] = direct(ansible_user="app")
    script = tmp_path / "script"
    script.write_bytes(b'#!/bin/sh\ncp "$0" "$HOME/$1"; id -un; exit\n' + content)
    results = play(
        lab,
        hosts,
        [
            {"raw": "printf 'out\\n\\nno newline'; printf err >&2; exit 125", "ignore_errors": True},
            {"script": {"cmd": f'"{script}" kept-{{{{ inventory_hostname }}}}'}},
        ],
        env=remote,
    )
    for host, (raw, ran) in results.items():
        assert (raw["rc"], raw["stdout"], raw["stderr"]) == (125, "out\n\nno newline", "err"), host
        assert ran["stdout"] == "app\n"
        digest = inside(lab, host.replace("https", "lxd"), f"sha256sum /home/app/kept-{host}")
        assert digest.split()[0] == hashlib.sha256(script.read_bytes()).hexdigest()


@pytest.mark.parametrize("pipelining", [True, False])
def test_modules_run_with_no_python(lab, remote, tmp_path, pipelining):
    hosts = {engine: through_ssh(engine) for engine in ENGINES}
    hosts["url"] = direct(ansible_host=f"{NAME}.example.com", ansible_lxd_url=lxd.URL)
    tasks = """
    - gopack.core.lxd_remote: {name: nothing, state: absent, config_dir: /tmp/lxc}
    - shell: echo $(cut -d' ' -f4 /proc/$PPID/stat)
    - copy: {content: "é {{ inventory_hostname }}", dest: "/tmp/it's {{ inventory_hostname }}"}
    - fetch: {src: "/tmp/it's {{ inventory_hostname }}", dest: "{{ out }}/{{ inventory_hostname }}", flat: true}
    - shell: parent=$(cut -d' ' -f4 /proc/$PPID/stat); echo $parent; tr '\\0' ' ' </proc/$parent/cmdline
    """
    body = {"vars": {"out": str(tmp_path)}, "gather_facts": True}
    results = play(lab, hosts, tasks, env=remote, pipelining=pipelining, play=body)
    for host in hosts:
        facts, ours, first, *_, last = results[host]
        assert facts["ansible_facts"]["ansible_user_id"] == "root"
        assert ours["config_dir"] == "/tmp/lxc"
        assert last["stdout"].startswith(first["stdout"] + "\n") and "--resident" in last["stdout"]
        assert (tmp_path / host).read_text() == f"é {host}"


def test_the_shims_work_with_serving_switched_off(lab):
    hosts = {engine: through_ssh(engine, gopack_serve_modules=False) for engine in ENGINES}
    tasks = [{"gopack.core.lxd_remote": {"name": "nothing", "state": "absent", "config_dir": "/tmp/lxc"}}, {"ping": {}}]
    for ours, builtin in play(lab, hosts, tasks, must_pass=False).values():
        assert (ours["config_dir"], builtin["failed"]) == ("/tmp/lxc", True), builtin


def test_the_peers_variables(lab, remote):
    hosts = {
        "lxd": direct(
            ansible_host="other", ansible_lxd_host=NAME, ansible_lxd_remote="hostb", ansible_lxd_project="default"
        ),
        "podman": through_ssh(
            "podman",
            ansible_podman_extra_env={"A": "b c"},
            ansible_podman_working_directory="/etc",
            ansible_podman_extra_args="--log-level error",
        ),
        "docker": through_ssh(
            "docker",
            ansible_docker_extra_env={"A": 1},
            ansible_docker_working_dir="/bin",
            ansible_docker_user="app",
            ansible_docker_extra_args="-H unix:///run/docker.sock",
        ),
    }
    results = play(lab, hosts, [{"raw": 'echo "$A:$PWD:$(id -u)"'}], env=remote)
    seen = {host: ran["stdout"].strip() for host, (ran,) in results.items()}
    assert seen == {"lxd": ":/root:0", "podman": "b c:/etc:0", "docker": "1:/bin:1000"}


@pytest.mark.versions
def test_what_cannot_be_reached_says_why(lab, remote, tmp_path):
    enrol(lab, tmp_path)
    lxd.revoke(lab, (tmp_path / "client.crt").read_text())
    cases = {
        "lxd-stranger": (direct(ansible_lxd_config_dir=str(tmp_path)), "does not trust"),
        "lxd-pin": (direct(ansible_lxd_server_cert=remote["LXD_CONF"] + "/client.crt"), "not the pinned one"),
        "lxd-down": (direct(ansible_host=NAME, ansible_lxd_url=f"{ADDRESS}:1"), "cannot reach LXD"),
        "podman-rootless": (through_ssh("podman", gopack_ssh_host=f"core@{ADDRESS}"), "no such container"),
        "lxd-missing": (direct(ansible_host="hostb:lx-none"), "not found"),
        "lxd-stopped": (through_ssh("lxd", ansible_host=STOPPED), "not running"),
        "lxd-remote": (direct(ansible_host="hostz:c"), 'no LXD remote named "hostz"'),
        "lxd-user": (direct(ansible_user="nobody9"), "nobody9"),
        "lxd-shell": (direct(ansible_lxd_executable="/bin/none"), "/bin/none"),
        "podman-missing": (through_ssh("podman", ansible_host="lx-none"), "no such container"),
        "podman-stopped": (through_ssh("podman", ansible_host=STOPPED), "running containers"),
        "podman-dash": (through_ssh("podman", ansible_host="--latest"), "dash"),
        "docker-missing": (through_ssh("docker", ansible_host="lx-none"), "No such container"),
        "docker-stopped": (through_ssh("docker", ansible_host=STOPPED), "not running"),
        "docker-flag": (through_ssh("docker", ansible_docker_extra_args="--context x"), "--context"),
        "ssh-user": (through_ssh("lxd", gopack_ssh_host=f"lx-none@{ADDRESS}"), "Permission denied"),
        "ssh-address": (through_ssh("lxd", gopack_ssh_host="a b"), "[user@]host[:port]"),
    }
    hosts = {host: variables for host, (variables, _) in cases.items()}
    results = play(lab, hosts, [{"raw": "true"}], env=remote, must_pass=False)
    for host, (result,) in results.items():
        assert result.get("unreachable") and cases[host][1] in result["msg"], (host, result)


def test_a_command_that_is_cut_off_is_no_success(lab, remote):
    hosts = {engine: through_ssh(engine) for engine in ENGINES}
    results = play(lab, hosts, [{"raw": "echo begun; kill -9 $PPID; exit 0"}], must_pass=False)
    for host, (result,) in results.items():
        assert result.get("unreachable") and "ended before its command did" in result["msg"], (host, result)


def test_an_ssh_connection_that_drops_is_no_success(lab, tmp_path_factory):
    sockets = tmp_path_factory.mktemp("cp")
    hosts = {"one": through_ssh("lxd", ansible_control_path_dir=str(sockets))}
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(play, lab, hosts, [{"raw": "touch /tmp/begun; sleep 300"}], must_pass=False)
        while not playing.done() and not lab.succeeds(f"{lxd.CLIENT} exec {NAME} rm /tmp/begun </dev/null"):
            time.sleep(0.2)
        subprocess.run(["ssh", "-Oexit", f"-S{next(sockets.iterdir())}", ADDRESS], check=True)
    (result,) = playing.result()["one"]
    assert result["unreachable"] and "before the command finished" in result["msg"]


@pytest.mark.versions
def test_become_answers_prompts_and_keeps_the_input(lab):
    lab.sh(f"""set -e; podman run -d --name {DEBIAN} --hostname localhost --network none localhost/deb sleep 1d
        tar -C / -c usr/bin/sudo usr/libexec/sudo etc/pam.d/sudo | podman exec -i {DEBIAN} tar -C / -xp
        podman exec {DEBIAN} sh -c 'useradd -m app; printf "app:pw é\\nroot:rootpw\\n" | chpasswd
            echo "app ALL=(ALL) ALL" >/etc/sudoers'""")
    cases = {"sudo": "pw é", "su": "rootpw", "sudo-wrong": "no"}
    hosts = {
        host: through_ssh(
            "podman",
            ansible_host=DEBIAN,
            ansible_user="app",
            ansible_become_method=host.split("-")[0],
            ansible_become_password=password,
        )
        for host, password in cases.items()
    }
    task = {"gopack.core.lxd_remote": {"name": "nothing", "state": "absent"}, "become": True}
    results = play(lab, hosts, [task], must_pass=False)
    assert "Incorrect sudo password" in results.pop("sudo-wrong")[0]["msg"]
    for (result,) in results.values():
        assert result.get("config_dir") == "/root/.config/lxc", result


def test_one_ssh_login_serves_the_play(lab, tmp_path):
    log = tmp_path / "logins"
    arguments = f"{THROUGH_SSH['ansible_ssh_common_args']} -oPermitLocalCommand=yes '-oLocalCommand=echo >>{log}'"
    hosts = {"one": through_ssh("docker", ansible_ssh_common_args=arguments)}
    play(lab, hosts, [{"raw": "true"}] * 3 + [{"meta": "reset_connection"}, {"raw": "true"}])
    assert log.read_text() == "\n" * 2


def helper(lab, remote, command, **streams):
    """Starts the controller's helper as the plugin does, to watch its memory."""
    request = {"marker": "MARK", "container": f"hostb:{NAME}", "shell": "sh", "command": command, "start_timeout": 120}
    text = json.dumps({**request, "lxd": {}}).encode()
    argv = ["ip", "netns", "exec", f"{LAB}-ctl", lab.build.binary, "--connection"]
    process = subprocess.Popen(argv, env={**os.environ, **remote}, stdin=subprocess.PIPE, **streams)
    process.stdin.write(b"%08d%b" % (len(text), text))
    process.stdin.flush()
    return process


def peak_memory(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


@pytest.mark.long
def test_a_gigabyte_goes_in_and_out_in_little_memory(lab, remote):
    block, sent, received = random.Random(2).randbytes(1 << 20), hashlib.sha256(), hashlib.sha256()
    with helper(lab, remote, "cat >/root/big", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as put:
        for number in range(1024):
            data = b"%08d" % number + block[8:]
            sent.update(data)
            put.stdin.write(data)
        assert peak_memory(put) < 50e6
        assert put.communicate()[1] == b'MARKMARK{"status":0}\n'
    with helper(lab, remote, "cat /root/big; rm /root/big; cat", stdout=subprocess.PIPE) as fetch:
        assert fetch.stdout.read(4) == b"MARK"
        for _ in range(1023):
            received.update(fetch.stdout.read(1 << 20))
        assert peak_memory(fetch) < 50e6
        fetch.stdin.close()
        received.update(fetch.stdout.read())
    assert received.digest() == sent.digest()
