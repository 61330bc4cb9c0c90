"""The shim entry: the cache on the host, and Ansible's task keywords."""

import json
import re
import shlex

import pytest
from harness.lab import STATE
from harness.tools import CI_CORES, NEWEST, on_cores

pytestmark = [pytest.mark.engines, pytest.mark.plain_ssh]

USER = "sh-user"
HOME = f"/home/{USER}"
# Reads the host and changes nothing.
TASK = {"gopack.core.systemd": {"name": "dbus.service", "state": "started"}}
AS_USER = {**TASK, "vars": {"ansible_user": USER}}


def remove_user(lab):
    lab.sh(f"umount {HOME}/.cache; rm -rf /var/tmp/gopack-$(id -u {USER}) /srv/sh-cache /etc/sudoers.d/{USER}; true")
    lab.sh(f"loginctl kill-user -s KILL {USER}; userdel -rf {USER}; true")


@pytest.fixture(scope="module")
def account(lab):
    remove_user(lab)
    lab.sh(f"useradd -m -u 4100 {USER} && cp -r /root/.ssh {HOME}/ && chown -R {USER}: {HOME}")
    yield
    remove_user(lab)


@pytest.fixture
def cold(lab, account):
    """A user with nothing cached."""
    lab.sh(f"umount {HOME}/.cache; rm -rf {HOME}/.cache /var/tmp/gopack-4100 /srv/sh-cache /etc/sudoers.d/{USER}")


@pytest.fixture
def digest(build):
    return build.binary.with_suffix(".sha256").read_text()


def cached(lab):
    return lab.sh(f"find {HOME}/.cache /var/tmp /srv/sh-cache -user {USER} -type f ! -name '*.ok'", check=False).split()


def ssh_wrapper(lab, body):
    """The variables that put a shell fragment in front of every ssh."""
    wrapper = lab.scratch / "ssh-wrapper"
    wrapper.write_text(f'#!/bin/sh\n{body}\nexec ssh "$@"\n')
    wrapper.chmod(0o755)
    return {"ANSIBLE_SSH_EXECUTABLE": str(wrapper)}


@pytest.mark.parametrize(("core", "pipelining"), [("2.14", False), (NEWEST, True)])
def test_a_warm_task_is_one_exec_and_no_upload(lab, core, pipelining):
    tasks = [TASK, {**TASK, "become": True}]
    lab.play(tasks, host="core", core=core, pipelining=pipelining)
    output = lab.play(tasks, host="core", core=core, pipelining=pipelining, args=["-vvv"]).output
    assert (output.count("SSH: EXEC"), output.count(" PUT "), output.count("gopack-installed /")) == (2, 0, 0)


def test_the_cache_is_private_and_repairs_itself(lab, cold, digest):
    binary = f"{HOME}/.cache/gopack/{digest}"
    damage = [
        f"truncate -s 1000 {binary}",
        f"printf x | dd of={binary} bs=1 seek=9000000 conv=notrunc",
        f"printf 'junk(' | dd of={binary} conv=notrunc && touch -d @1 {binary}",
    ]
    tasks = [AS_USER] + [task for command in damage for task in ({"raw": command}, AS_USER)]
    assert lab.play(tasks).outcomes == ["ok"] + ["changed", "ok"] * 3
    assert cached(lab) == [binary]
    assert lab.sh(f"sha256sum <{binary}").startswith(digest)
    assert lab.sh(f"stat -c '%a %U' {HOME}/.cache/gopack {binary}").split("\n") == [f"700 {USER}"] * 2


@pytest.mark.parametrize("options", ["noexec,uid=4100,mode=700", "ro", "size=1m,uid=4100,mode=700", "mode=777"])
def test_an_unusable_home_falls_back(lab, cold, digest, options):
    lab.sh(f"mkdir {HOME}/.cache && mount -t tmpfs -o {options} tmpfs {HOME}/.cache")
    assert lab.play([AS_USER, AS_USER]).outcomes == ["ok", "ok"]
    assert cached(lab) == [f"/var/tmp/gopack-4100/{digest}"]


def test_a_binary_that_another_user_could_have_planted_is_not_run(lab, cold, build, digest):
    lab.sh("install -d -m 1777 /srv/sh-cache && install -d -o core /srv/sh-cache/gopack-4100")
    planted = f"/srv/sh-cache/gopack-4100/{digest}"
    lab.put(planted, "#!/bin/sh\ntouch /srv/sh-cache/ran\nexit\n", mode="755", user="core")
    lab.sh(f"truncate -s {build.binary.stat().st_size} {planted} && touch {planted}.ok", user="core")
    run = lab.play([AS_USER], args=["-e", "gopack_cache_dir=/srv/sh-cache"], must_pass=False)
    assert "another user could change it" in run[0]["msg"]
    assert "gopack_cache_dir" in run[0]["msg"]
    assert not lab.succeeds("test -e /srv/sh-cache/ran")


def test_the_variable_sets_the_place(lab, cold, digest):
    lab.sh("install -d -m 1777 /srv/sh-cache")
    lab.play([AS_USER], play={"vars": {"base": "/srv/sh-cache", "gopack_cache_dir": "{{ base }}/it's $(here)"}})
    assert lab.succeeds("test -x " + shlex.quote(f"/srv/sh-cache/it's $(here)/gopack-4100/{digest}"))


def test_a_cut_upload_is_never_run(lab, cold, digest):
    cut = ssh_wrapper(lab, 'case "$*" in *--install*) head -c 3000000 | ssh "$@"; cat >/dev/null; exit 255 ;; esac')
    assert lab.play([AS_USER], env=cut, must_pass=False).outcomes == ["unreachable"]
    assert cached(lab) == []
    lab.play([AS_USER])
    assert cached(lab) == [f"{HOME}/.cache/gopack/{digest}"]


def test_many_forks_install_at_once(lab, cold, digest):
    inventory = lab.scratch / "many"
    inventory.write_text(f"[many]\nalias[1:8] ansible_user={USER}\n")
    lab.play([{"raw": "true", "vars": {"ansible_user": USER}}])
    run = lab.play([TASK], host="many", args=["-i", STATE / "inventory", "-i", inventory, "-f", "8"])
    assert run.outcomes == ["ok"] * 8
    assert cached(lab) == [f"{HOME}/.cache/gopack/{digest}"]


@pytest.mark.versions
def test_become_in_each_form(lab, cold, digest):
    lab.put(f"/etc/sudoers.d/{USER}", f"Defaults:{USER} requiretty\n{USER} ALL=(ALL) ALL\n", mode="440")
    lab.sh(f"echo {USER}:hunter2 | chpasswd")
    become = {**TASK, "become": True, "become_user": USER}
    tasks = [
        {**become, "vars": {"ansible_user": "core"}},
        {**become, "become_method": "su"},
        {**TASK, "become": True, "vars": {"ansible_user": USER, "ansible_become_password": "hunter2"}},
    ]
    assert lab.play(tasks, pipelining=False).outcomes == ["ok"] * 3
    assert cached(lab) == [f"{HOME}/.cache/gopack/{digest}"]
    assert lab.sh(f"find {HOME}/.ansible /root/.ansible /var/tmp -name input", check=False) == ""


@pytest.mark.only_on("forky")
@pytest.mark.newest_core
@pytest.mark.parametrize("pipelining", [True, False])
def test_sudo_rs_through_each_way_in(lab, cold, build, digest, tmp_path, pipelining):
    lab.put(f"/etc/sudoers.d/{USER}", f"{USER} ALL=(ALL) ALL\n", mode="440")
    lab.sh(f"echo {USER}:hunter2 | chpasswd")
    (tmp_path / "lxd_remote").symlink_to(build.binary)
    # The result names the home of the user that ran the task.
    absent = {"name": "sh-none", "state": "absent"}
    with_password = {"ansible_user": USER, "ansible_become_password": "hunter2"}
    tasks = [
        {"name": "bootstrap", "gopack.core.install_interpreter": {"prefix": "/srv/sh-cache"}, "vars": with_password},
        {"name": "shim, cold", "gopack.core.lxd_remote": absent, "become_user": USER},
        {"name": "shim", "gopack.core.lxd_remote": absent, "vars": with_password},
        {"name": "shim, async", "gopack.core.lxd_remote": absent, "async": 60, "poll": 1},
        {"name": "native", "lxd_remote": absent, "vars": with_password},
        {"name": "interpreter", "command": "id -un", "vars": with_password},
        {"name": "interpreter, async", "shell": "sleep 1; id -un", "async": 60, "poll": 1, "vars": with_password},
    ]
    play = {"become": True, "become_exe": "sudo-rs", "vars": {"ansible_python_interpreter": "/srv/sh-cache/bin/gopack"}}
    run = lab.play(tasks, host="core", play=play, pipelining=pipelining, env={"ANSIBLE_LIBRARY": str(tmp_path)})
    assert lab.sh("stat -c %U /srv/sh-cache/bin/gopack") == "root"
    assert cached(lab) == [f"{HOME}/.cache/gopack/{digest}"]
    assert run["shim, cold"]["config_dir"].startswith(f"{HOME}/")
    assert all(run[name]["config_dir"].startswith("/root/") for name in ("shim", "shim, async", "native"))
    assert run["interpreter"]["stdout"] == run["interpreter, async"]["stdout"] == "root"


@pytest.mark.parametrize("core", on_cores(*CI_CORES))
def test_task_keywords(lab, core):
    tasks = """
    - {name: short name and defaults, systemd: {}}
    - {name: alias, gopack.core.systemd_service: {name: ssh.service}}
    - {name: loop, systemd: {name: "{{ item }}"}, loop: [ssh.service, dbus.service]}
    - {name: key=value, systemd: name=ssh.service daemon_reload=no}
    - {name: delegated, systemd: {}, delegate_to: core}
    - {name: hidden, systemd: {}, no_log: true}
    - name: own defaults
      gopack.core.systemd: {}
      module_defaults: {gopack.core.systemd: {name: ssh.service}}
    - {name: warned, systemd: {name: ssh.service, unit: ssh.service}}
    - {name: echoed, systemd: {enabled: !unsafe "{{ 6 * 7 }}"}, ignore_errors: true, register: r}
    - {name: never a template, debug: {msg: "{{ r.msg }}"}}
    - {name: environment, podman_network: {name: sh-none}, environment: {PATH: "/no where"}, ignore_errors: true}
    - {name: unknown, systemd: {stat: started}, ignore_errors: true}
    - {name: wrong type, systemd: {enabled: perhaps}, ignore_errors: true}
    """
    defaults = {"group/gopack.core.systemd": {"name": "dbus.service", "state": "started"}}
    play = f"""
  - hosts: root
    gather_facts: false
    collections: [gopack.core]
    module_defaults: {json.dumps(defaults)}
    tasks:{tasks}"""
    run = lab.playbook(lab.write_playbook(play), core=core)
    assert run.outcomes == ["ok"] * 8 + ["failed", "ok"] + ["failed"] * 3
    assert run["own defaults"]["status"]["Id"] == "ssh.service"
    assert "[WARNING]: Both option name and its alias unit are set" in run.output
    assert "{{ 6 * 7 }}" in run["never a template"]["msg"]
    assert "status_after" in run["short name and defaults"]
    assert run["short name and defaults"]["status"]["Id"] == "dbus.service"
    assert run["alias"]["status"]["Id"] == run["key=value"]["status"]["Id"] == "ssh.service"
    assert [item["status"]["Id"] for item in run["loop"]["results"]] == ["ssh.service", "dbus.service"]
    assert "status" not in run["hidden"]
    assert re.search("podman.*not installed.*/no where", run["environment"]["msg"])
    assert "did you mean state?" in run["unknown"]["msg"]
    assert "enabled must be of type bool" in run["wrong type"]["msg"]
    assert not lab.succeeds("podman network exists sh-none")


def test_an_unsupported_architecture_is_named(lab, cold):
    lab.put("/srv/sh-cache/uname", "#!/bin/sh\necho Linux sparc64\n", mode="755")
    lab.put("/srv/sh-cache/sh", '#!/bin/sh\nPATH=/srv/sh-cache:$PATH exec /bin/sh "$@"\n', mode="755")
    run = lab.play([AS_USER], args=["-e", "ansible_shell_executable=/srv/sh-cache/sh"], must_pass=False)
    assert "does not support the architecture 'Linux sparc64'" in run[0]["msg"]
    assert cached(lab) == []


def test_the_bare_binary_is_a_module(lab, build, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/systemd").write_bytes(build.binary.read_bytes())
    play = {"hosts": "root", "gather_facts": False, "tasks": [{"systemd": TASK["gopack.core.systemd"]}]}
    (tmp_path / "site.yml").write_text(json.dumps([play]))
    run = lab.playbook(tmp_path / "site.yml", env={"ANSIBLE_COLLECTIONS_PATH": str(tmp_path)})
    assert run[0]["status_after"]["ActiveState"] == "active"
