"""podman_quadlet: a set of Quadlet files that rolls out and back as one."""

import pytest
from harness.lab import SUITE
from harness.podman import Podman
from harness.tools import ROOT

pytestmark = pytest.mark.engines

DIR = "/etc/containers/systemd"
PEER = "containers.podman.podman_quadlet"
SLEEPS = "[Container]\nImage=localhost/bb\nExec=sleep 1d\nStopTimeout=0\n"
ALONE = SLEEPS + "Network=none\n"


@pytest.fixture
def host(lab):
    podman = Podman(lab, "podman5", prefix="systemd-qs-")
    podman.roll = lambda content, **more: podman.task(
        "quadlet", {"name": "qs", "content": content, "quadlet_state": "started", "settle_time": 0.2, **more}, diff=True
    )
    yield podman
    lab.sh(
        f"systemctl stop 'qs-*'; rm -rf {DIR}/qs-* {DIR}/.qs* /tmp/qs; systemctl daemon-reload; systemctl reset-failed"
    )
    podman.clean("network", "volume")
    podman.sh("secret rm qs-secret; true")
    podman.sh("rmi localhost/qs-image; true")


def state(lab):
    """The files, and the run of each service."""
    files = f"cd {DIR}; ls -A --full-time | grep qs; cat qs-* .qs*"
    return lab.sh(f"{files}; systemctl show 'qs-*' --state=active -p Id -p InvocationID | sort", check=False)


def services(result):
    assert not result["failed"], result["msg"]
    return [action for action in result["actions"] if action.endswith(".service")]


@pytest.mark.only_on("forky")
@pytest.mark.versions
def test_the_example_rolls_out_and_back(lab):
    def deploy(*variables):
        arguments = [word for variable in variables for word in ("-e", variable)]
        return lab.playbook(ROOT / "examples/stack.yml", "--limit=core", "--diff", *arguments, must_pass=False)

    def page():
        return lab.sh("busybox wget -qO- http://10.77.0.2:8280/").splitlines()

    try:
        run = deploy()
        assert run.outcomes == ["changed", "changed"], run.output
        lab.sh("podman exec shop-db sh -c 'echo one teapot >>/data/orders'", "core")
        assert page() == ["release 1", "one teapot"]
        assert deploy().outcomes == ["ok", "ok"]

        assert services(deploy("release=2")[1]) == ["restarted shop-app.service"]
        assert page() == ["release 2", "one teapot"]

        bad = deploy("release=3", "db_host=nowhere")
        assert (bad.outcomes, bad[1]["changed"]) == (["ok", "failed"], False)
        for phrase in ("shop-app.service", "is unhealthy", "uses the database at nowhere", "back as it was"):
            assert phrase in bad[1]["msg"]
        assert page() == ["release 2", "one teapot"]
        assert deploy("release=2").outcomes == ["ok", "ok"]
    finally:
        removal = deploy("shop_state=absent")
        lab.sh("podman volume rm -f systemd-shop-data; podman network rm systemd-shop", "core", check=False)
    assert removal.outcomes == ["changed", "changed"]
    assert "shop" not in lab.sh("ls -A ~/.config/containers/systemd; podman ps -a", "core")


@pytest.mark.versions
def test_a_set_that_cannot_work_changes_nothing(host, lab):
    good = {"qs-a.container": ALONE + "Volume=/scratch\n"}
    assert services(host.roll(good)) == ["started qs-a.service"]
    host.sh("create --name systemd-qs-own --network none localhost/bb")
    before = state(lab)
    for name, text, cause in [
        ("qs-b.container", SLEEPS + "Network=qs-gone.network", "qs-gone.network"),
        ("qs-b.container", SLEEPS + "Network=qs-gone", "the network qs-gone"),
        ("qs-b.container", SLEEPS + "Volume=qs-gone.volume:/data", "qs-gone.volume"),
        ("qs-b.container", SLEEPS + "Colour=red", "Colour"),
        ("qs-b.container", "[Container\nImage=x", "refuses"),
        ("qs-b.container", "[Container]\nImage=localhost:1/none\n", "cannot get the image"),
    ]:
        result = host.roll({"qs-a.container": ALONE + "Environment=A=1\n", name: text})
        assert result["failed"] and not result["changed"], result
        assert name in result["msg"] and cause in result["msg"], result["msg"]
    assert "would remove it" in host.roll({**good, "qs-own.container": ALONE})["msg"]
    foretold = host.task("quadlet", {"name": "qs", "state": "absent"}, check=True)
    assert "anonymous volume at /scratch" in foretold["warnings"][0]
    assert "force is not set" in host.roll({"qs-b.container": ALONE}, force=False)["msg"]
    lab.put("/tmp/qs/qs-a.container", ALONE)
    assert "refusing to overwrite" in host.task("quadlet", {"src": "/tmp/qs/qs-a.container"})["msg"]
    assert state(lab) == before

    result = host.roll({"qs-a.container": ALONE.replace("sleep 1d", "false")}, settle_time=5)
    assert result["changed"] and "without the data of their anonymous volumes: /scratch of qs-a" in result["msg"]


def test_healthy_looks_at_unchanged_services_too(host):
    checked = {"qs-a.container": ALONE + "HealthCmd=test ! -e /sick\nHealthRetries=1\nHealthInterval=1s\n"}
    assert [host.roll(checked, quadlet_state="healthy")["changed"] for _ in range(2)] == [True, False]
    host.sh(f"exec systemd-qs-a touch /sick; {host.executable} healthcheck run systemd-qs-a; true")
    assert not host.roll(checked)["failed"]
    result = host.roll(checked, quadlet_state="healthy", healthy_wait_timeout=3)
    assert not result["changed"] and "qs-a.service" in result["msg"] and "healthy" in result["msg"], result


@pytest.mark.long
def test_a_change_reaches_what_needs_it(host, lab):
    stack = {
        "qs-n.network": "[Network]\n",
        "qs-db.container": SLEEPS + "Network=qs-n.network\nEnvironmentFile=qs-db.env\nSecret=qs-secret\n",
        "qs-db.env": "A=1\n",
        "qs-app.container": "[Unit]\nRequires=qs-db.service\nAfter=qs-db.service\n" + ALONE,
        "qs-other.container": "\ufeff" + ALONE.replace("localhost/bb", "localhost/qs-image").replace("\n", "\r\n"),
    }
    host.sh("tag localhost/bb localhost/qs-image")
    host.sh("secret create qs-secret -", stdin="one")
    order = ["qs-n-network", "qs-other", "qs-db", "qs-app"]
    assert services(host.roll(stack)) == [f"started {name}.service" for name in order]
    assert lab.sh(f"stat -c %a {DIR}/qs-db.env") == "600"
    both = ["restarted qs-db.service", "restarted qs-app.service"]
    for change, expected in [
        ({"qs-db.env": "A=hidden\n"}, both),
        ({"qs-db.container": "# A remark.\n" + stack["qs-db.container"]}, []),
        ({"qs-n.network": "[Network]\nLabel=a=b\n"}, []),
        ({"qs-n.network": "[Network]\nNetworkName=systemd-qs-new\n"}, ["restarted qs-n-network.service", *both]),
    ]:
        stack.update(change)
        result = host.roll(stack)
        assert (result["changed"], services(result)) == (True, expected)
        assert "hidden" not in str(result)
        assert not host.roll(stack)["changed"]

    host.sh("secret create --replace qs-secret -", stdin="one")
    assert not host.roll(stack)["changed"]
    host.sh("secret create --replace qs-secret -", stdin="two")
    assert services(host.roll(stack)) == both

    # A tag that has moved to an image that cannot run.
    good = host.inspect("image", "localhost/bb")["Id"]
    bad = host.sh("build -q -t localhost/qs-image -", stdin="FROM scratch\nENV A=1\n")
    result = host.roll(stack)
    assert result["failed"] and "qs-other.service" in result["msg"] and not result["changed"], result
    assert host.inspect("container", "systemd-qs-other")["Image"] == good
    assert host.inspect("image", "localhost/qs-image")["Id"] == bad
    host.sh(f"tag localhost/bb localhost/qs-image && {host.executable} rmi {bad}")

    del stack["qs-other.container"]
    assert services(host.roll(stack)) == ["stopped qs-other.service"]
    assert services(host.roll(stack, quadlet_state="stopped"))[0] == "stopped qs-app.service"
    host.sh("network rm systemd-qs-new")
    assert len(services(host.roll(stack))) == 3


@pytest.mark.long
def test_pods_jobs_builds_and_notifying_containers(host, lab):
    job = "[Container]\nImage=localhost/bb\nNetwork=none\nVolume=/tmp/qs:/out\nExec=sh -c 'echo ran >>/out/log'\n"
    stack = {
        "qs-p.pod": "[Pod]\nNetwork=none\n",
        "qs-job.container": job + "[Service]\nType=oneshot\n",
        "qs-i.build": "[Build]\nImageTag=localhost/qs-image\nFile=qs-file\nSetWorkingDirectory=unit\n",
        "qs-file": "FROM localhost/bb\nENV A=1\n",
        "qs-app.container": "[Unit]\nRequires=qs-job.service\nAfter=qs-job.service\n"
        + SLEEPS.replace("localhost/bb", "qs-i.build")
        + "Pod=qs-p.pod\nNotify=healthy\nHealthCmd=true\nHealthInterval=1s\nHealthRetries=1\n",
    }
    began = lab.sh("mkdir /tmp/qs; date +@%s")
    services(host.roll(stack))
    assert not host.roll(stack)["changed"]
    assert lab.sh("cat /tmp/qs/log") == "ran"
    stack["qs-file"] = "FROM localhost/bb\nENV A=2\n"
    assert "restarted qs-app.service" in services(host.roll(stack))
    assert not host.roll(stack)["changed"]
    for change, cause in [
        ({"qs-file": "FROM localhost/bb\nCOPY missing /\n"}, "qs-i-build.service"),
        ({"qs-app.container": stack["qs-app.container"] + "HealthCmd=false\n"}, "qs-app.service"),
    ]:
        result = host.roll({**stack, **change})
        assert result["failed"] and cause in result["msg"] and not result["changed"], result
        assert host.sh("exec systemd-qs-app sh -c 'echo $A'") == "2"
        assert not host.roll(stack)["changed"]
    assert "timed out" not in lab.sh(f"journalctl -u qs-app.service --since {began}")


@pytest.mark.only_on("forky")
@pytest.mark.long
def test_sets_are_shared_with_podman_and_the_peer(host, lab):
    for name, text in {"qs-a.container": ALONE, "qs-a.conf": "x"}.items():
        lab.put(f"/tmp/qs/qs-set/{name}", text)
    install, remove = {PEER: {"src": "/tmp/qs/qs-set"}}, {PEER: {"state": "absent", "name": ["qs-a"]}}
    info = {"containers.podman.podman_quadlet_info": {"kinds": ["container"]}}
    for first, second in [("python", "gopack"), ("gopack", "python")]:
        made = lab.play([install, info], interpreter=first)
        run = lab.play([install, info, remove, remove], interpreter=second)
        assert made.outcomes + run.outcomes == ["changed", "ok", "ok", "ok", "changed", "ok"]
        assert made[1]["quadlets"] == run[1]["quadlets"] != []
        assert "qs" not in lab.sh(f"ls -A {DIR}")


@pytest.mark.versions
def test_info_needs_no_quadlet_command(host, lab):
    host.roll({"qs-a.container": ALONE}, quadlet_state="stopped")
    row = {"Name": "qs-a.container", "UnitName": "qs-a.service", "Path": f"{DIR}/qs-a.container"}
    # Debian 12's own Podman has no such command.
    assert lab.succeeds("podman quadlet list") == (SUITE != "bookworm")
    assert {**row, "Status": "inactive/dead", "App": ".qs.app"} in lab.module("podman_quadlet_info")["quadlets"]
    assert lab.module("podman_quadlet_info", {"name": "qs-a.container"})["content"] == ALONE
    assert lab.module("podman_quadlet_info", {"name": "qs-b.container"})["failed"]
    assert lab.module("podman_quadlet_info", {"kinds": ["kube"], "quadlet_dir": DIR})["quadlets"] == []
