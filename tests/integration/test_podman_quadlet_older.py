"""Quadlet files for the generators of Podman 4.4 to 5.2, on a stand-in."""

import json
import re

import pytest
from harness.podman import PODMAN5, Podman
from harness.quadlet import AWKWARD, every_option, generated, older_generator, remove_services

pytestmark = pytest.mark.engines

FOLDER = "/tmp/p2-quadlet-older"
UNITS = "/etc/containers/systemd"


@pytest.fixture
def host(lab):
    podman = Podman(lab, "podman5")
    yield podman
    remove_services(podman, "p2-q")
    lab.sh(f"rm -rf {FOLDER}")


def flags(commands):
    """The long flags in some commands."""
    return set(re.findall(r" (--[a-z0-9-]+)", commands))


def test_every_option_reaches_podman_through_each_generator(host, lab):
    tasks = {kind: every_option(lab, kind) for kind in ("container", "network", "volume")}
    tasks["container"] |= {"pod": "plain", "user": "www:web", "ulimit": ["nofile=7", "nproc=8"]}
    # Podman 4.4 has no flag for these, so they are refused.
    for name in ("gpus", "group_entry", "preserve_fd", "rdt_class", "retry", "retry_delay", "shm_size_systemd"):
        del tasks["container"][name]
    for kind, task in tasks.items():
        host.settles(kind, {**task, "quadlet_dir": f"{FOLDER}/newest/{kind}"})
    for version in ("4.4.1", "4.9.3", "5.2.0"):
        with older_generator(lab, version) as generator:
            for kind in ["container"] if version == "4.4.1" else tasks:
                host.settles(kind, {**tasks[kind], "quadlet_dir": f"{FOLDER}/{version}/{kind}"})
                commands = generated(lab, f"{FOLDER}/{version}/{kind}", generator)
                assert flags(commands) >= flags(generated(lab, f"{FOLDER}/newest/{kind}")), (version, kind)
                if kind == "container":
                    assert all(text in commands for text in ("www:web", "nofile=7", "nproc=8")), commands
        # An upgrade of Podman is no reason to restart.
        assert host.outcome("container", {**tasks["container"], "quadlet_dir": f"{FOLDER}/{version}/container"}) == "ok"


def test_a_service_runs_with_options_that_are_newer_than_its_generator(host, lab):
    entrypoint = ["sh", "-c", "exec sleep 1d", *AWKWARD]
    task = {"name": "p2-q", "image": "localhost/bb", "state": "quadlet", "network": "none", "executable": PODMAN5}
    task |= {"entrypoint": json.dumps(entrypoint), "stop_timeout": 0, "stop_signal": 2, "group_add": ["7"]}
    task |= {"etc_hosts": {"db": "10.44.0.9"}, "log_driver": "k8s-file", "log_opt": {"max_size": "1mb"}}
    # This file has keys that the older generator refuses.
    host.settles("container", task)
    with older_generator(lab, "4.9.3"):
        started = {"gopack.core.podman_container": {**task, "quadlet_state": "started"}}
        assert lab.play([{**started, "check_mode": True}, started, started]).outcomes == ["changed", "changed", "ok"]
    found = host.inspect("container", "p2-q")
    assert [found["Path"], *found["Args"]] == entrypoint
    assert (found["Config"]["StopTimeout"], found["Config"]["StopSignal"]) == (0, "SIGINT")
    assert (found["HostConfig"]["GroupAdd"], found["HostConfig"]["LogConfig"]["Size"]) == (["7"], "1MB")
    assert re.search(r"10.44.0.9\s+db", host.sh("exec p2-q cat /etc/hosts"))
    assert host.outcome("container", {**task, "quadlet_state": "started"}) == "ok"
    assert host.inspect("container", "p2-q")["Id"] == found["Id"]


@pytest.mark.parametrize(
    ("version", "kind", "needed"),
    [("4.9.3", "pod", "5.0"), ("4.4.1", "image", "4.8"), ("4.4.1", "network", "4.7"), ("4.4.1", "volume", "4.7")],
)
def test_a_file_that_the_generator_cannot_read_is_refused(host, lab, version, kind, needed):
    with older_generator(lab, version):
        for state in (None, "started"):
            refusal = host.outcome(kind, {"name": "p2-q", "state": "quadlet", "quadlet_state": state})
            assert f"needs Podman {needed} or later" in refusal
            assert f"Podman {version[:3]};" in refusal
    assert not lab.succeeds(f"ls {UNITS}/p2-q*")


@pytest.mark.only_on("bookworm")
def test_a_host_without_quadlet_is_told_the_version_for_the_kind(lab):
    task = {"name": "p2-q", "state": "quadlet", "quadlet_state": "started"}
    assert "needs Podman 5.0 or later" in Podman(lab, "rootless").outcome("pod", task)
