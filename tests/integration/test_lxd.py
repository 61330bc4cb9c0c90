"""lxd_container, lxd_profile and lxd_project."""

import json
import socket
import subprocess

import pytest
from harness import lxd
from harness.killer import kill_when
from harness.lab import ADDRESS, KEY, SSH_OPTIONS
from harness.lxd import settles

pytestmark = pytest.mark.engines

NAME, OTHER = "lx-one", "lx-two"
IMAGE = "lx-image"
SOURCE = {"type": "image", "alias": IMAGE}


@pytest.fixture(scope="module", autouse=True)
def image(lab):
    with lxd.tiny_image(lab, IMAGE):
        yield


@pytest.fixture(autouse=True)
def leftovers(lab):
    yield
    lab.sh(f"""lxc() {{ command {lxd.CLIENT} "$@"; }}; for name in {NAME} {OTHER}; do
        lxc config unset $name security.protection.delete; lxc stop -f $name; lxc delete -f $name
        lxc profile delete $name
        lxc delete -f --project $name {NAME}; lxc image list --project $name -f csv -c f |
        xargs -r {lxd.CLIENT} image delete --project $name; lxc project delete $name
    done </dev/null; :""")


def container(lab, check=False, **args):
    return lab.module("lxd_container", {"name": NAME, "source": SOURCE, **args}, check=check, diff=True)


def instance(lab):
    return lxd.query(lab, f"/1.0/instances/{NAME}")


@pytest.mark.versions
def test_one_container_is_managed_in_four_ways(lab, tmp_path):
    inventory = {
        "by-url": {"ansible_host": NAME, "ansible_lxd_url": lxd.URL},
        "by-remote": {"ansible_host": f"hostb:{NAME}"},
        "by-ssh": {
            "ansible_host": NAME,
            "gopack_ssh_host": f"root@{ADDRESS}",
            "ansible_ssh_private_key_file": str(KEY),
            "ansible_ssh_common_args": " ".join(SSH_OPTIONS),
        },
    }
    hosts = {"inside": {"hosts": inventory, "vars": {"ansible_connection": "gopack.core.lxd"}}}
    config = {"boot.autostart": True, "boot.autostart.delay": 2}
    create = {"name": f"hostb:{NAME}", "source": {"alias": f"hostb:{IMAGE}"}, "config": config}
    remote = {"name": "hostb", "url": ADDRESS, **lxd.credential(lab)}
    outside = [
        {"gopack.core.lxd_remote": remote},
        {"gopack.core.lxd_container": {**create, "wait_for_ipv4_addresses": True, "timeout": 120}},
        {"gopack.core.lxd_container": create},
        {"gopack.core.lxd_container": {"name": NAME, "url": lxd.URL, "config": {"user.url": 1}}},
        {"gopack.core.lxd_container": {"name": NAME, "remote": "hostb", "config": {"user.remote": 2}}},
        {"gopack.core.lxd_container": {"name": NAME, "config": {"user.socket": 3}}, "delegate_to": "root"},
    ]
    within = {"name": "{{ inventory_hostname }}", "url": "https://images.invalid", "protocol": "simplestreams"}
    plays = [
        {"hosts": "localhost", "gather_facts": False, "tasks": outside},
        {"hosts": "inside", "gather_facts": False, "tasks": [{"gopack.core.lxd_remote": within}] * 2},
    ]
    arguments = ["-i", lab.ansible_env()["ANSIBLE_INVENTORY"], "-i", lab.write_playbook(json.dumps(hosts))]
    try:
        run = lab.playbook(lab.write_playbook(plays), *arguments, env={"LXD_CONF": str(tmp_path)})
    finally:
        lxd.revoke(lab, (tmp_path / "client.crt").read_text())
    assert run.outcomes == ["changed"] * 2 + ["ok"] + ["changed"] * 6 + ["ok"] * 3
    assert run[1]["addresses"]["eth0"][0] in lxd.lxc(lab, f"list {NAME} -c 4 -f csv")
    wanted = {"boot.autostart": "true", "boot.autostart.delay": "2", "user.url": "1", "user.socket": "3"}
    assert wanted.items() <= instance(lab)["config"].items()
    written = lxd.lxc(lab, f"exec {NAME} cat /root/.config/lxc/config.yml")
    assert all(host in written for host in inventory)


@pytest.mark.versions
def test_states(lab):
    for state, status, actions in [
        ("stopped", "Stopped", ["create"]),
        ("frozen", "Frozen", ["start", "freeze"]),
        ("started", "Running", ["unfreeze"]),
        ("stopped", "Stopped", ["stop"]),
    ]:
        settles(lab, "lxd_container", {"name": NAME, "source": SOURCE, "state": state}, *actions)
        assert instance(lab)["status"] == status
    assert container(lab, state="restarted")["actions"] == ["start"]
    init = lxd.query(lab, f"/1.0/instances/{NAME}/state")["pid"]
    assert container(lab, state="restarted", force_stop=True)["actions"] == ["restart"]
    assert lxd.query(lab, f"/1.0/instances/{NAME}/state")["pid"] != init
    assert container(lab, state="frozen", config={"user.a": 1})["actions"] == ["apply_instance_configs", "freeze"]
    stop = {"name": NAME, "state": "stopped", "config": {"user.a": 2}, "force_stop": True}
    settles(lab, "lxd_container", stop, "unfreeze", "stop", "apply_instance_configs")
    assert container(lab, ephemeral=True)["actions"] == ["apply_instance_configs", "start"]
    settles(lab, "lxd_container", {"name": NAME, "state": "absent", "force_stop": True}, "stop", "delete")
    assert NAME not in lxd.lxc(lab, "list -c n -f csv").split()


@pytest.mark.versions
def test_settings_that_do_not_start_are_taken_back(lab):
    assert container(lab, config={"user.a": 1})["changed"]
    bad = {"user.a": 2, "raw.lxc": "lxc.init.cmd=/none"}
    for state, status, sentence in [("restarted", "Running", "runs again"), ("started", "Stopped", "settings back")]:
        result = container(lab, state=state, config=bad, force_stop=True)
        assert result["failed"] and not result["changed"] and sentence in result["msg"], result
        after = instance(lab)
        assert (after["status"], after["config"]["user.a"], after["config"].get("raw.lxc")) == (status, "1", None)
        container(lab, state="stopped", force_stop=True)


@pytest.mark.long
def test_a_run_that_is_killed_with_such_settings_in_place_is_undone(lab):
    assert container(lab)["changed"]
    task = {"name": NAME, "state": "restarted", "force_stop": True, "config": {"raw.lxc": "lxc.init.cmd=/none"}}
    kill_when(lab, "lxd_container", task, f"{lxd.CLIENT} config get {NAME} raw.lxc </dev/null | grep none")
    result = container(lab)
    assert result["actions"] == [f"recovered {NAME}"] and "undone" in str(result["warnings"]), result
    after = instance(lab)
    assert (after["status"], after["config"].get("raw.lxc")) == ("Running", None)


@pytest.mark.versions
@pytest.mark.parametrize(
    ("more", "actions", "left"), [({}, ["stop"], ""), ({"source": SOURCE}, ["stop", "create"], "STOPPED")]
)
def test_stopping_an_ephemeral_instance_warns_and_settles(lab, more, actions, left):
    assert container(lab, ephemeral=True)["changed"]
    task = {"name": NAME, "state": "stopped", "ephemeral": True, "force_stop": True, **more}
    assert "deletes it" in str(lab.module("lxd_container", task, check=True)["warnings"])
    settles(lab, "lxd_container", task, *actions)
    assert lxd.lxc(lab, f"list ^{NAME}$ -c s -f csv") == left


@pytest.mark.long
@pytest.mark.parametrize(("state", "left"), [("absent", ""), ("restarted", "RUNNING")])
def test_a_stop_that_outlasts_lxds_patience_still_counts(lab, state, left):
    hook = "/tmp/lx-slow-once"
    lab.put(hook, f"#!/bin/sh\n[ -s {hook}.armed ] || exit 0\n: >{hook}.armed\nsleep 33\n", mode="755")
    lab.put(f"{hook}.armed", "yes", mode="666")
    assert container(lab, config={"raw.lxc": f"lxc.hook.stop={hook}"})["changed"]
    result = container(lab, state=state, force_stop=True)
    assert lab.sh(f"cat {hook}.armed; rm {hook}.armed") == ""
    assert not result["failed"], result["msg"]
    assert lxd.lxc(lab, f"list ^{NAME}$ -c s -f csv") == left


def test_settings_change_with_no_side_effect(lab):
    assert container(lab, state="stopped", config={"user.mine": "kept"})["changed"]
    before = instance(lab)
    disk = {"type": "disk", "path": "/mnt", "source": "/srv", "readonly": True}
    for args in (
        {"config": {"boot.autostart": False, "user.text": "é 'a'\n$(b) %s", "user.gone": 1.5}},
        {"config": {"user.gone": None}},
        {"devices": {"srv": disk}},
    ):
        settles(lab, "lxd_container", {"name": NAME, "state": "stopped", **args}, "apply_instance_configs")
    assert instance(lab)["config"] == {**before["config"], "boot.autostart": "false", "user.text": "é 'a'\n$(b) %s"}
    bare = {"profiles": [], "devices": {"root": {"type": "disk", "path": "/", "pool": "default"}}}
    settles(lab, "lxd_container", {"name": NAME, "state": "stopped", **bare}, "apply_instance_configs")
    after = instance(lab)
    assert (after["profiles"], list(after["devices"])) == ([], ["root"])
    assert after["last_used_at"] == before["last_used_at"]
    ignored = {"config": {"volatile.base_image": "x"}, "ignore_volatile_options": True}
    assert not container(lab, state="stopped", **ignored)["changed"]


def test_failures_give_the_reason_and_lose_nothing(lab):
    assert "not found" in container(lab, source={"alias": "lx-none"})["msg"]
    assert "source is needed" in container(lab, source=None)["msg"]
    assert 'remote named "nowhere"' in container(lab, source={"alias": "a", "server": "nowhere"})["msg"]
    assert "Project not found" in container(lab, project="lx-none")["msg"]
    assert "cannot reach LXD" in container(lab, url="unix:/tmp/lx-none")["msg"]
    assert "become" in lab.module("lxd_container", {"name": NAME}, user="core")["msg"]
    no_network = {"config": {"security.protection.delete": True}, "devices": {"eth0": {"type": "none"}}}
    result = container(lab, **no_network, wait_for_ipv4_addresses=True, timeout=1)
    assert "no IPv4 address" in result["msg"] and result["changed"]
    before = instance(lab)
    for args, reason in [
        ({"config": {"no.such": 1}}, "no.such"),
        ({"config": {"limits": {"cpu": 1}}}, "config.limits"),
        ({"profiles": ["lx-none"]}, "lx-none"),
        ({"state": "absent"}, "protected"),
    ]:
        result = container(lab, **args)
        assert reason in result["msg"] and not result["changed"], result
    assert instance(lab) == before


def test_runs_at_once_make_one_container_and_keep_each_key(lab):
    task = {"_ansible_module_name": "lxd_container", "name": NAME, "source": SOURCE, "state": "stopped"}
    requests = [json.dumps({**task, "config": {f"user.k{number}": number}}) for number in range(5)]
    output = lab.sh("".join(f"echo '{request}' | {lab.binary} --task & " for request in requests) + "wait")
    actions = sorted(json.loads(line)["actions"] for line in output.splitlines())
    assert actions == [["apply_instance_configs"]] * 4 + [["create"]]
    assert {f"user.k{number}" for number in range(5)} <= set(instance(lab)["config"])


@pytest.mark.parametrize("original", [OTHER, f"{OTHER}/snap"])
def test_a_copy_has_the_profiles_of_its_original(lab, original):
    lxd.lxc(lab, f"profile create {OTHER}")
    lxd.lxc(lab, f"init --empty {OTHER} -p default -p {OTHER}")
    lxd.lxc(lab, f"snapshot {'create ' if lxd.INCUS else ''}{OTHER} snap")
    task = {"name": NAME, "state": "stopped", "source": {"type": "copy", "source": original}}
    settles(lab, "lxd_container", task, "create")
    assert instance(lab)["profiles"] == ["default", OTHER]


@pytest.mark.long
def test_a_server_that_hangs_is_named(build, tmp_path):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(tmp_path / "s"))
        silent.listen()
        request = json.dumps({"_ansible_module_name": "lxd_container", "name": NAME, "url": f"unix:{tmp_path}/s"})
        ran = subprocess.run([build.binary, "--task"], input=request, capture_output=True, text=True, check=False)
    assert f"cannot reach LXD at unix://{tmp_path}/s: no answer in 30s" in json.loads(ran.stdout)["msg"]


@pytest.mark.versions
def test_a_private_image_is_pulled_from_a_named_remote(lab):
    env = {"LXD_CONF": "/tmp/lx-pull"}
    remote = {"name": "hostb", "url": ADDRESS, **lxd.credential(lab)}
    assert lab.module("lxd_remote", remote, env=env)["changed"]
    try:
        assert lab.module("lxd_project", {"name": OTHER, "config": {"features.profiles": False}})["changed"]
        task = {"name": NAME, "project": OTHER, "state": "stopped", "source": {"server": "hostb", "alias": IMAGE}}
        result = lab.module("lxd_container", task, env=env)
    finally:
        lxd.revoke(lab, lab.sh("cat /tmp/lx-pull/client.crt && rm -r /tmp/lx-pull"))
    assert result["actions"] == ["create"], result.get("msg")
    assert "Image download token,RUNNING" not in lxd.lxc(lab, "operation list -f csv")
    assert lxd.query(lab, f"/1.0/instances/{NAME}?project={OTHER}")["config"]["image.os"] == IMAGE


@pytest.mark.versions
def test_profile(lab):
    disk = {"type": "disk", "path": "/mnt", "source": "/srv"}
    update = "apply_profile_configs"
    for args, actions in [
        ({"description": "mine", "config": {"user.a": 1, "user.b": True}, "devices": {"srv": disk}}, ["create"]),
        ({"config": {"user.b": False}}, [update]),
        ({"config": {"user.c": 3}, "devices": {"srv": {"readonly": True}}, "merge_profile": True}, [update]),
        ({"new_name": OTHER, "description": "renamed"}, [update, "rename"]),
    ]:
        settles(lab, "lxd_profile", {"name": NAME, **args}, *actions)
    profile = lxd.query(lab, f"/1.0/profiles/{OTHER}")
    assert profile["config"] == {"user.b": "false", "user.c": "3"}
    assert (profile["devices"], profile["description"]) == ({"srv": {**disk, "readonly": "true"}}, "renamed")
    settles(lab, "lxd_profile", {"name": OTHER, "devices": {}}, update)
    container(lab, state="stopped", profiles=["default", OTHER])
    assert "in use" in lab.module("lxd_profile", {"name": OTHER, "state": "absent"})["msg"]
    container(lab, state="absent")
    settles(lab, "lxd_profile", {"name": OTHER, "state": "absent"}, "delete")


def test_project(lab):
    update = "apply_projects_configs"
    for args, actions in [
        ({"config": {"features.images": False, "user.a": 1}}, ["create"]),
        ({"config": {"user.b": 2}, "description": "mine"}, [update]),
        ({"config": {"user.c": 3}, "merge_project": True}, [update]),
        ({"new_name": OTHER}, ["rename"]),
    ]:
        settles(lab, "lxd_project", {"name": NAME, **args}, *actions)
    config = lxd.query(lab, f"/1.0/projects/{OTHER}")["config"]
    assert {key: config.get(key) for key in ("features.images", "features.profiles", "user.a", "user.b")} == {
        "features.images": "false",
        "features.profiles": "true",
        "user.a": None,
        "user.b": "2",
    }
    settles(lab, "lxd_profile", {"name": "inner", "project": OTHER}, "create")
    assert "inner" not in lxd.lxc(lab, "profile list -f csv")
    assert lab.module("lxd_project", {"name": OTHER, "state": "absent"})["failed"]
    settles(lab, "lxd_profile", {"name": "inner", "project": OTHER, "state": "absent"}, "delete")
    settles(lab, "lxd_project", {"name": OTHER, "state": "absent"}, "delete")


def test_the_peers_tasks_run_unedited_and_agree(lab):
    tasks = [
        {"community.general.lxd_project": {"name": OTHER, "description": "a"}},
        {"community.general.lxd_profile": {"name": OTHER, "config": {"user.a": "1"}}},
        {"community.general.lxd_container": {"name": NAME, "source": SOURCE, "profiles": ["default", OTHER]}},
    ]
    # The Python modules do not look for Incus's socket.
    by_url = [{name: {**args, "url": f"unix:{lxd.SOCKET}"} for name, args in task.items()} for task in tasks]
    assert lab.play(by_url, interpreter="python").outcomes == ["changed"] * 3
    run = lab.play(tasks, interpreter="gopack", args=["-vvvv"])
    assert run.outcomes == ["ok"] * 3
    assert run[2]["old_state"] == "started" and run[2]["logs"]
