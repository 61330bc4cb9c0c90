"""A failed change of a container or a pod loses nothing."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.lab import outcome
from harness.podman import ENGINES, SYSTEM_ENGINE, Podman

pytestmark = pytest.mark.engines

NAME = "gpr-c"
BASE = {"name": NAME, "image": "localhost/bb", "command": ["sleep", "1d"], "stop_timeout": 0}
CRASH = ["sh", "-c", "echo bad config; exit 3"]
long = pytest.mark.long


@pytest.fixture(params=ENGINES)
def podman(lab, request):
    podman = Podman(lab, request.param, "gpr-")
    yield podman
    podman.clean()


def container(podman, **options):
    return podman.task("container", BASE | options)


def pod(podman, check=False, **options):
    return podman.task("pod", {"name": "gpr-p", **options}, check=check)


def identity(podman, name=NAME):
    found = podman.inspect("container", name)
    return found["Id"], found["State"]["Status"]


@pytest.mark.versions
def test_a_failed_replacement_brings_the_old_container_back(podman):
    container(podman, publish=["8180:80"])
    podman.sh(f"exec {NAME} sh -c 'mkdir -p /tmp; echo mine >/tmp/mine'")
    before = identity(podman)
    for command, words in ((["/nowhere"], "/nowhere"), (CRASH, "bad config")):
        result = container(podman, publish=["8180:80"], command=command, settle_time=20)
        assert result["failed"] and not result["changed"] and words in result["msg"], result["msg"]
        assert (identity(podman), podman.names()) == (before, [NAME])
    assert podman.sh(f"exec {NAME} cat /tmp/mine") == "mine"
    # What Podman refuses to create does not even stop it.
    started = podman.inspect("container", NAME)["State"]["StartedAt"]
    assert container(podman, memory="plenty")["failed"]
    assert podman.inspect("container", NAME)["State"]["StartedAt"] == started
    assert outcome(container(podman, command=["true"])) == "changed"
    assert podman.names() == [NAME]


@long
@pytest.mark.parametrize("verb", ["stop", "pause"])
def test_a_stopped_or_paused_container_comes_back_as_it_was(podman, verb):
    container(podman)
    podman.sh(f"{verb} {NAME}")
    before = identity(podman)
    assert container(podman, command=CRASH, settle_time=20)["failed"]
    assert identity(podman) == before


def test_a_self_removing_container_is_made_again(podman):
    container(podman, rm=True, env={"A": "old"})
    result = container(podman, rm=True, command=CRASH, settle_time=5)
    assert result["failed"] and result["changed"] and "status 3" in result["msg"], result
    assert podman.sh(f"exec {NAME} sh -c 'echo $A'") == "old"
    assert outcome(container(podman, rm=True, env={"A": "old"})) == "ok"


@long
def test_dependents_are_not_lost_unasked(podman):
    container(podman)
    container(podman, name="gpr-app", requires=[NAME])
    started = podman.inspect("container", NAME)["State"]["StartedAt"]
    result = container(podman, env={"A": "2"})
    assert result["failed"] and "gpr-app" in result["msg"] and "recreate" in result["msg"]
    assert podman.inspect("container", NAME)["State"]["StartedAt"] == started
    result = container(podman, env={"A": "2"}, recreate=True, settle_time=0)
    assert outcome(result) == "changed" and "gpr-app" in result["warnings"][0], result
    assert podman.names() == [NAME]


def test_healthy_waits_and_rolls_back(podman):
    check = {"state": "healthy", "healthcheck_interval": "disable", "healthcheck_retries": 1, "settle_time": 0}
    result = container(podman, **check, healthcheck="true")
    assert result["container"]["State"]["Health"]["Status"] == "healthy", result
    assert outcome(container(podman, **check, healthcheck="true")) == "ok"
    before = identity(podman)
    result = container(podman, **check, healthcheck="echo no database; false")
    assert result["failed"] and "unhealthy" in result["msg"] and "no database" in result["msg"], result
    assert identity(podman) == before


@long
def test_healthy_gives_up_in_time(podman):
    result = container(podman, state="healthy", healthcheck="false", healthcheck_retries=99, healthy_wait_timeout=2)
    assert result["failed"] and "healthy_wait_timeout" in result["msg"]
    assert podman.names() == []


@long
@pytest.mark.parametrize("command", [BASE["command"], ["/nowhere"]], ids=["good", "bad"])
@pytest.mark.parametrize("step", ["rename", "create", "start", "stop"])
def test_the_next_run_finishes_or_undoes_a_killed_one(lab, podman, step, command):
    killer = f"/tmp/gpr-killer-{podman.user}"
    script = f'#!/bin/sh\n{podman.executable} "$@"; status=$?\n[ "$1" != {step} ] || kill -9 $PPID\nexit $status\n'
    lab.put(killer, script, "755", podman.user)
    container(podman)
    before = identity(podman)
    change = {"env": {"A": "2"}, "command": command, "settle_time": 0}
    with pytest.raises(AssertionError, match="no result"):
        container(podman, **change, executable=killer)
    result = container(podman, **change)
    assert podman.names() == [NAME]
    if command == BASE["command"]:
        assert outcome(result) == "changed" and podman.sh(f"exec {NAME} sh -c 'echo $A'") == "2"
    else:
        assert result["failed"] and identity(podman) == before
    lab.sh(f"rm {killer}")


@long
def test_two_runs_at_once_replace_once(podman):
    container(podman)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: container(podman, env={"A": "2"}), range(3)))
    assert sorted(map(outcome, results)) == ["changed", "ok", "ok"]
    assert podman.names() == [NAME]


@long
def test_the_cidfile_follows_the_container(lab, podman):
    path = f"/tmp/gpr-{podman.user}.cid"
    for options in ({}, {"env": {"A": "2"}}, {"command": ["/nowhere"]}):
        assert container(podman, cidfile=path, **options)["failed"] == ("command" in options)
        assert lab.sh(f"cat {path}") == identity(podman)[0]
    lab.sh(f"rm {path}")


@pytest.mark.parametrize("new", [True, pytest.param(False, marks=long)])
def test_a_container_that_systemd_runs(lab, new):
    podman, unit = Podman(lab, SYSTEM_ENGINE, "gpr-"), f"container-{NAME}.service"
    task = {"generate_systemd": {"path": "/run/systemd/system", "new": new, "restart_policy": "always"}}
    try:
        assert outcome(container(podman, state="created", **task)) == "changed"
        lab.sh(f"systemctl daemon-reload; systemctl start {unit}")
        assert outcome(container(podman, **task)) == "ok"
        result = container(podman, **task, command=["/nowhere"])
        assert result["failed"] and lab.sh(f"systemctl is-active {unit}") == "active", result
        assert podman.inspect("container", NAME)["Config"]["Cmd"] == BASE["command"]
        results = [container(podman, **task, env={"A": "2"}, settle_time=0) for _ in range(2)]
        assert list(map(outcome, results)) == ["changed", "ok"], results[1].get("diff")
        found = podman.inspect("container", NAME)
        assert lab.sh(f"systemctl show -P MainPID {unit}") == str(found["State"]["ConmonPid"])
        assert "A=2" in found["Config"]["Env"]
        assert outcome(container(podman, **task, state="absent")) == "changed"
        assert not lab.succeeds(f"systemctl is-active {unit} || test -e /run/systemd/system/{unit}")
        assert podman.names() == []
    finally:
        lab.sh(f"systemctl stop {unit}; rm -f /run/systemd/system/{unit}; systemctl reset-failed {unit}", check=False)
        podman.clean()


@long
def test_a_container_that_quadlet_runs(lab):
    podman, unit = Podman(lab, "podman5", "gpr-"), f"{NAME}.service"
    lines = ["[Container]", f"ContainerName={NAME}", "Image=localhost/bb", "Exec=sleep 1d", "StopTimeout=0"]
    path = f"/run/containers/systemd/{NAME}.container"
    lab.put(path, "\n".join([*lines, "[Service]", "Restart=always", ""]))
    try:
        lab.sh(f"systemctl daemon-reload; systemctl start {unit}")
        assert outcome(container(podman)) == "ok"
        assert container(podman, command=["/nowhere"])["failed"]
        assert lab.succeeds(f"systemctl is-active {unit}") and identity(podman)[1] == "running"
        result = container(podman, env={"A": "2"})
        assert outcome(result) == "changed" and unit in result["warnings"][0]
        assert podman.sh(f"exec {NAME} sh -c 'echo $A'") == "2"
    finally:
        lab.sh(f"systemctl stop {unit}; rm {path}; systemctl reset-failed {unit}; systemctl daemon-reload")
        podman.clean()


def test_a_pod_through_ansible(lab, podman):
    def task(check=False, **options):
        options = {"name": "gpr-p", "executable": podman.executable, **options}
        return {"gopack.core.podman_pod": options, "check_mode": check}

    podman.sh("network create --subnet 10.42.7.0/24 gpr-lan")
    fixed, moved = ({"network": [f"gpr-lan:ip=10.42.7.{host}"]} for host in (220, 221))
    tasks = [task(True, **fixed), task(**fixed), task(**fixed), task(**moved), task(state="absent")]
    try:
        run = lab.play(tasks, host=podman.user)
        assert run.outcomes == ["changed", "changed", "ok", "changed", "changed"]
        assert (run[0]["pod"], run[3]["actions"], run[3]["reason"]) == ({}, ["recreated gpr-p"], "network changed")
        assert podman.names("pod ps", "Name") == []
    finally:
        podman.clean("network")


@pytest.mark.versions
def test_a_pod_keeps_its_members_until_new_settings_have_worked(podman):
    pod(podman, publish=["8181:80"])
    container(podman, pod="gpr-p", state="created")
    assert [outcome(pod(podman, state="started")) for _ in range(2)] == ["changed", "ok"]
    before = podman.inspect("container", NAME)["State"]
    assert before["Running"]
    for bad in ({"network": ["gpr-none"]}, {"publish": ["8181:80", "10.42.99.99:8182:81"]}):
        result = pod(podman, state="started", **bad)
        assert result["failed"] and not result["changed"], result
        assert podman.inspect("container", NAME)["State"] == before
        assert podman.names("pod ps", "Name") == ["gpr-p"]
    result = pod(podman, state="started", publish=["8181:80"], hostname="new")
    assert result["actions"] == ["recreated gpr-p", "started gpr-p"] and NAME in result["warnings"][0], result
    assert (podman.names(), podman.names("pod ps", "Name")) == ([], ["gpr-p"])
    assert podman.inspect("pod", "gpr-p")["State"] == "Running"


def test_a_running_pod_that_is_only_to_be_created_gets_no_trial_start(podman):
    assert outcome(pod(podman, state="started")) == "changed"
    # The host has no such address, so this pod can be created but not started.
    result = pod(podman, state="created", publish=["10.42.99.99:8182:81"])
    assert result["actions"] == ["recreated gpr-p"], result
    assert (podman.names("pod ps", "Name"), podman.inspect("pod", "gpr-p")["State"]) == (["gpr-p"], "Created")


@long
@pytest.mark.parametrize(
    "spelling", [{"network": ["gpr-lan:ip=10.42.7.9"]}, {"network": ["gpr-lan"], "ip": "10.42.7.9"}]
)
def test_a_pod_is_replaced_at_its_fixed_address(podman, spelling):
    podman.sh("network create --subnet 10.42.7.0/24 gpr-lan")
    task = {"name": "gpr-p", "state": "started", "publish": ["127.0.0.1:8184-8185:80-81/udp", "8184:80"], **spelling}
    try:
        podman.settles("pod", task)
        podman.settles("pod", {**task, "hostname": "new"})
        infra = podman.inspect("container", podman.inspect("pod", "gpr-p")["InfraContainerID"])
        assert infra["NetworkSettings"]["Networks"]["gpr-lan"]["IPAddress"] == "10.42.7.9"
    finally:
        podman.clean("network")


@long
def test_a_port_that_is_taken_does_not_cost_the_old_container_its_address(podman):
    podman.sh("network create --subnet 10.42.7.0/24 gpr-lan")
    fixed = {"network": ["gpr-lan:ip=10.42.7.9"]}
    try:
        container(podman, **fixed)
        before = identity(podman)
        result = container(podman, **fixed, publish=["22:80"])
        assert result["failed"] and ":22" in result["msg"] and not result["changed"], result
        assert identity(podman) == before
    finally:
        podman.clean("network")


@long
def test_a_failed_container_takes_its_new_pod_along(podman):
    assert container(podman, pod="new:gpr-p", command=["/nowhere"])["failed"]
    assert podman.names("pod ps", "Name") == []
    podman.settles("container", BASE | {"pod": "new:gpr-p"})
    podman.settles("container", BASE | {"pod": "new:gpr-p", "env": {"A": "2"}})


@long
def test_a_failed_container_leaves_an_anonymous_volume_that_it_was_lent(podman):
    podman.sh("run --name gpr-first -v /data localhost/bb touch /data/mine")
    volume = podman.inspect("container", "gpr-first")["Mounts"][0]["Name"]
    podman.sh("rm gpr-first")
    assert container(podman, volume=[f"{volume}:/data"], command=["/nowhere"])["failed"]
    assert podman.sh(f"run --name gpr-first -v {volume}:/data localhost/bb ls /data") == "mine"


@long
def test_an_old_container_that_cannot_start_again_does_not_block_the_next_task(lab, podman):
    folder = f"/tmp/gpr-{podman.user}.d"
    lab.sh(f"mkdir -p {folder}", podman.user)
    container(podman, volume=[f"{folder}:/data"])
    lab.sh(f"rmdir {folder}")
    result = container(podman, command=["/nowhere"])
    assert result["failed"] and result["changed"], result
    podman.settles("container", BASE)
    assert podman.names() == [NAME]


@long
def test_a_batch_may_remove_a_dependent_and_then_change_what_it_needed(podman):
    def batch(*items):
        items = [BASE | {"executable": podman.executable, "state": "created"} | item for item in items]
        return podman.lab.module("podman_containers", {"containers": items}, user=podman.user)

    app = {"name": "gpr-app", "requires": [NAME]}
    assert batch({}, app)["actions"] == [f"created {NAME}", "created gpr-app"]
    assert batch({"recreate": True}, app)["actions"] == [f"recreated {NAME}", "created gpr-app"]
    assert batch(app | {"state": "absent"}, {"tty": True})["actions"] == ["deleted gpr-app", f"recreated {NAME}"]
    assert podman.names() == [NAME]


@long
@pytest.mark.parametrize("new", [True, False])
def test_a_pod_that_systemd_runs(lab, new):
    podman, unit = Podman(lab, SYSTEM_ENGINE, "gpr-"), "pod-gpr-p.service"
    task = {"publish": ["8183:80"], "generate_systemd": {"path": "/run/systemd/system", "new": new}}
    try:
        assert outcome(pod(podman, **task)) == "changed"
        lab.sh(f"systemctl daemon-reload; systemctl start {unit}")
        result = pod(podman, **task)
        assert outcome(result) == "ok", result.get("reason", result)
        result = pod(podman, **task, hostname="new", state="started")
        assert outcome(result) == "changed" and unit in result["warnings"][0], result
        assert not lab.succeeds(f"systemctl is-active {unit}")
        assert podman.inspect("pod", "gpr-p")["Hostname"] == "new"
    finally:
        lab.sh(f"systemctl stop {unit}; rm -f /run/systemd/system/{unit}; systemctl reset-failed {unit}", check=False)
        podman.clean()


@long
def test_a_crash_is_seen_by_default_and_behind_a_restart_policy(podman):
    container(podman)
    before = identity(podman)
    for options in ({}, {"restart_policy": "always", "settle_time": 20}):
        result = container(podman, command=CRASH, **options)
        assert result["failed"] and "bad config" in result["msg"], result.get("msg")
        assert (identity(podman), podman.names()) == (before, [NAME])


@long
def test_pod_states(podman):
    for state, word, after in [
        ("started", "started", "Running"),
        ("paused", "paused", "Paused"),
        ("unpaused", "unpaused", "Running"),
        ("stopped", "stopped", "Exited"),
        ("started", "started", "Running"),
        ("killed", "killed", "Exited"),
    ]:
        result = pod(podman, state=state)
        assert (result["actions"][-1:], result["pod"]["State"]) == ([f"{word} gpr-p"], after), result
        assert outcome(pod(podman, state=state)) == "ok"
    assert pod(podman, state="restarted")["pod"]["State"] == "Running"
