"""The binary is killed before each step of a change; the next run must converge, lose nothing and leave nothing."""

import json
import random
import shlex

import pytest
from harness.killer import step_killer
from harness.lxd import URL, credential, lxc

pytestmark = pytest.mark.engines

DIR = "/srv/kill"
SEED = 1
SHORT_KILLS = 3


class Scenario:
    """`reset` makes the old state, `module` with `wanted` is the change, and `verify` looks at the host afterwards."""

    fails = False

    def __init__(self, lab):
        self.lab = lab

    def apply(self, arguments):
        result = self.lab.module(self.module, arguments)
        assert not result["failed"], result["msg"]
        return result

    def remove(self):
        self.lab.sh(f"rm -rf {DIR}/data")


class Container(Scenario):
    module, engine = "podman_container", "podman"
    old = {
        "name": "kill-c",
        "image": "localhost/bb",
        "command": ["sleep", "1d"],
        "stop_signal": 9,
        "volumes": [f"{DIR}/data:/data"],
        "env": {"A": "1"},
    }
    wanted = {**old, "env": {"A": "2"}}

    def reset(self):
        self.lab.sh(f"mkdir -p {DIR}/data")
        self.apply(self.old)
        self.lab.sh(f"{self.engine} exec kill-c touch /data/kept /tmp/mine")

    def state(self, command):
        assert self.lab.sh(f"{self.engine} ps -a --filter name=kill-c --format '{{{{.Names}}}}'") == "kill-c"
        return self.lab.sh(f"{self.engine} exec kill-c sh -c {shlex.quote(command)}").split()

    def verify(self):
        assert self.state("echo $A; ls /data") == ["2", "kept"]

    def remove(self):
        self.lab.sh(f"{self.engine} rm -f kill-c; {self.engine} rm -f kill-c.gopack-old", check=False)
        super().remove()


class BrokenContainer(Container):
    fails = True
    wanted = {**Container.old, "command": ["/nowhere"]}

    def verify(self):
        assert self.state("echo $A; ls /tmp") == ["1", "mine"]


class DockerContainer(Container):
    module, engine = "docker_container", "docker"


class BrokenDockerContainer(BrokenContainer):
    module, engine = "docker_container", "docker"


class DockerNetwork(Scenario):
    module = "docker_network"
    old = {"name": "kill-n", "ipam_config": [{"subnet": "10.46.9.0/24"}], "labels": {"v": "1"}}
    wanted = {**old, "labels": {"v": "2"}}

    def reset(self):
        self.remove()
        self.apply(self.old)
        self.lab.sh("docker run -d --name kill-j --network kill-n --ip 10.46.9.7 localhost/bb sleep 1d")

    def verify(self):
        assert self.lab.sh("docker network ls -f name=kill-n --format '{{.Labels}}'") == "v=2"
        assert "10.46.9.7/24" in self.lab.sh("docker exec kill-j ip address")

    def remove(self):
        self.lab.sh("docker rm -f kill-j; docker network rm kill-n", check=False)


class Pod(Scenario):
    module = "podman_pod"
    old = {"name": "kill-p", "state": "started", "label": {"v": "1"}}
    wanted = {**old, "label": {"v": "2"}}

    def reset(self):
        self.apply(self.old)
        self.lab.sh("podman run -d --replace --pod kill-p --name kill-m --stop-signal 9 localhost/bb sleep 1d")

    def verify(self):
        pods = json.loads(self.lab.sh("podman pod ps --filter name=kill-p --format json"))
        assert [(pod["Name"], pod["Labels"], pod["Status"]) for pod in pods] == [("kill-p", {"v": "2"}, "Running")]

    def remove(self):
        self.lab.sh("podman pod ps -q --filter name=kill-p | xargs -r podman pod rm -f -t0")


def unit(command):
    content = f"[Service]\nExecStart={command}\n[Install]\nWantedBy=multi-user.target\n"
    dropins = [{"name": "env.conf", "content": f"[Unit]\nDescription={command}\n"}]
    return {"name": "kill-u.service", "content": content, "dropins": dropins, "state": "started", "enabled": True}


class Unit(Scenario):
    module, wanted, survivor = "systemd_unit", unit("/bin/sleep 2d"), "/bin/sleep 2d"

    def reset(self):
        self.lab.sh("systemctl reset-failed kill-u", check=False)
        self.apply(unit("/bin/sleep 1d"))
        self.before = self.files()

    def files(self):
        notes = self.lab.sh("cat /var/lib/gopack/units/kill-u*")
        return notes, self.lab.sh("find /etc/systemd /var/lib/gopack -path '*kill-u*' | sort")

    def verify(self):
        assert self.lab.sh("ps -o args= $(systemctl show -P MainPID kill-u)") == self.survivor
        assert self.lab.sh("systemctl cat kill-u").count(self.survivor) == 2
        assert self.files() == self.before

    def remove(self):
        self.apply({"name": "kill-u.service", "state": "absent"})


class BrokenUnit(Unit):
    fails, wanted, survivor = True, unit("/bin/false"), "/bin/sleep 1d"


class Remote(Scenario):
    module = "lxd_remote"

    def reset(self):
        self.remove()
        # A token enrols only one client, so each round needs its own.
        self.wanted = {"name": "kill", "url": URL, "config_dir": f"{DIR}/data", **credential(self.lab)}
        self.lab.put(f"{DIR}/data/config.yml", "# mine\naliases: {ll: list}\n")

    def verify(self):
        files = self.lab.sh(f"cd {DIR}/data && find . -type f | sort").split()
        assert files == ["./client.crt", "./client.key", "./config.yml", "./servercerts/kill.crt"]
        assert "# mine" in self.lab.sh(f"cat {DIR}/data/config.yml")
        lxc(self.lab, "ll kill:", config_dir=f"{DIR}/data")

    def remove(self):
        fingerprint = f"$(sed /^-/d {DIR}/data/client.crt | base64 -d | sha256sum | cut -c-64)"
        lxc(self.lab, f"config trust remove {fingerprint}", check=False)
        super().remove()


class Copy(Scenario):
    module = "ansible.builtin.copy"
    wanted = {"src": f"{DIR}/data/new", "dest": f"{DIR}/data/file", "remote_src": True}

    def reset(self):
        self.lab.sh(f"mkdir -p {DIR}/data && cd {DIR}/data && seq 40000 >new && echo old >file")
        self.lab.sh(f"chown core {DIR}/data/file && chmod 751 {DIR}/data/file")

    def verify(self):
        assert self.lab.sh(f"cd {DIR}/data && cmp new file && stat -c '%U %a' file && ls -A").split() == [
            "core",
            "751",
            "file",
            "new",
        ]


SCENARIOS = [
    Container,
    BrokenContainer,
    DockerContainer,
    BrokenDockerContainer,
    DockerNetwork,
    Pod,
    Unit,
    BrokenUnit,
    Remote,
    Copy,
]
ON_BOTH_LABS = (BrokenContainer, BrokenUnit, Remote)


@pytest.fixture(scope="module")
def killer(lab):
    with step_killer(lab) as run:
        yield run
    lab.sh(f"rm -rf {DIR}")


def kill_and_recover(lab, killer, kind, choose):
    scenario = kind(lab)

    def change_until(step):
        scenario.reset()
        request = json.dumps({**scenario.wanted, "_ansible_module_name": scenario.module})
        return killer(step, f"{lab.binary} --task", request)

    try:
        total = change_until(0)
        assert total > 3
        steps = choose(range(1, total + 1))
        for step in steps:
            print(f"{kind.__name__}: step {step} of {total}")
            change_until(step)
            result = lab.module(scenario.module, scenario.wanted)
            assert result["failed"] == scenario.fails, result
            scenario.verify()
            assert scenario.fails or not scenario.apply(scenario.wanted)["changed"]
    finally:
        scenario.remove()


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[pytest.mark.versions] if kind in ON_BOTH_LABS else []) for kind in SCENARIOS]
)
def test_some_kills(lab, killer, kind):
    # From the later half, where the changes are.
    kill_and_recover(lab, killer, kind, lambda steps: random.Random(SEED).sample(steps[len(steps) // 2 :], SHORT_KILLS))


@pytest.mark.long
@pytest.mark.parametrize("kind", SCENARIOS)
def test_every_kill(lab, killer, kind):
    kill_and_recover(lab, killer, kind, list)


def test_every_kill_of_its_own_installation(lab, killer, build):
    digest = build.binary.with_suffix(".sha256").read_text()
    cache, upload = f"{DIR}/cache/gopack-0", f"{DIR}/cache/gopack-0/upload.4194000"
    reset = f"rm -rf {cache} && install -D -m 700 {lab.binary} {upload}"
    lab.sh(reset)
    tasks = []
    for step in range(1, killer(0, f"{upload} --install {digest}") + 1):
        tasks += [
            {"raw": f"{reset} && {killer.path} {step} {upload} --install {digest} 2>&1 | grep killed"},
            {"gopack.core.systemd": {"name": "dbus.service"}},
            {"raw": f"ls -A {cache}"},
        ]
    run = lab.play(tasks, play={"vars": {"gopack_cache_dir": f"{DIR}/cache"}})
    assert {tuple(result["stdout"].split()) for result in run[2::3]} == {(digest, f"{digest}.ok")}
