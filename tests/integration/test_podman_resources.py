"""Networks, volumes, secrets, the info modules, exec and generated units, against real Podman."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.podman import ENGINES, SYSTEM_ENGINE, Podman

pytestmark = pytest.mark.engines

SLEEPER = "--stop-timeout 0 localhost/bb sleep 1d"


@pytest.fixture(params=ENGINES)
def host(lab, request):
    podman = Podman(lab, request.param)
    yield podman
    removals = ["rm -fi p2-c", "network rm -f p2-n", "volume rm -f p2-v p2-v-long", "secret rm p2-s"]
    lab.run("; ".join([*(f"{podman.executable} {removal}" for removal in removals), "rm -rf ~/p2-files"]), podman.user)


def test_a_play_creates_repeats_and_removes(lab):
    present = [
        {"gopack.core.podman_network": {"name": "p2-play"}},
        {"gopack.core.podman_volume": {"name": "p2-play", "label": {"Tier": 1}}},
        {"gopack.core.podman_secret": {"name": "p2-play", "data": "hunter2"}},
    ]
    absent = [{module: {"name": "p2-play", "state": "absent"}} for task in present for module in task]
    checked = [{**task, "check_mode": True} for task in present]
    look = [{"gopack.core.podman_network_info": {"name": "p2-play"}, "name": "look"}]
    rootless = {"become": True, "become_user": "core"}
    run = lab.play(checked + present + present + look + absent + absent, play=rootless, args=["--diff", "-vvv"])
    assert run.outcomes == ["changed"] * 6 + ["ok"] * 4 + ["changed"] * 3 + ["ok"] * 3
    assert run["look"]["networks"][0]["name"] == "p2-play"
    assert run[4]["volume"]["Mountpoint"].startswith("/home/core/")
    assert "hunter2" not in run.output
    assert "p2-play" not in lab.sh("podman network ls; podman volume ls; podman secret ls", "core")


@pytest.mark.long
def test_check_mode_makes_no_network(host):
    result = host.task("network", {"name": "p2-n"}, check=True)
    assert result["changed"]
    assert result["podman_actions"] == [f"{host.executable} network create p2-n"]
    assert not host.has("network", "p2-n")
    assert host.outcome("network", {"name": "podman"}, check=True) == "ok"


@pytest.mark.versions
def test_a_volume_label_stays_text(host):
    labels = {"a": "x,y", "b": 'say "hi"', "c": "two\nlines"}
    host.settles("volume", {"name": "p2-v", "label": labels})
    assert host.inspect("volume", "p2-v")["Labels"] == labels
    assert "label" in host.task("volume", {"name": "p2-v", "label": {"a": "z"}, "state": "mounted"})["warnings"][0]


@pytest.mark.versions
def test_options_that_podman_rewrites_settle_and_are_seen(host):
    for options in (["o=noquota"], ["o=noquota,uid=7"], ["o=uid=7"]):
        host.settles("volume", {"name": "p2-v", "options": options})
    assert "only the last" in host.task("volume", {"name": "p2-v", "options": ["o=gid=7", "o=uid=7"]})["warnings"][0]


def test_data_is_seen_in_a_volume_of_another_user(host):
    host.settles("volume", {"name": "p2-v", "options": ["o=uid=7"]})
    host.sh("run --rm --network none -v p2-v:/v localhost/bb touch /v/.kept")
    assert "it holds data" in host.outcome("volume", {"name": "p2-v", "options": ["o=uid=8"]})
    assert host.sh("run --rm --network none -v p2-v:/v localhost/bb ls -A /v") == ".kept"


SUBNET = {"subnet": "10.43.1.0/24"}
NETWORK_OPTIONS = [
    {"internal": True},
    {"disable_dns": True},
    {"ipv6": True},
    {"gateway": "10.43.1.9"},
    {"ip_range": "10.43.1.128/25"},
    {"opt": {"mtu": 1400, "isolate": True}},
    {"opt": {"vlan": 5}},
    {"driver": "macvlan", "opt": {"parent": "eth0", "mode": "bridge"}},
    {"macvlan": "eth0"},
]
NEWER_NETWORK_OPTIONS = [
    {"dns": ["10.43.0.53", "10.43.0.54"]},
    {"route": ["10.44.9.0/24,10.43.1.2,7"]},
    {"ip_range": "10.43.1.10-10.43.1.20"},
    {"opt": {"metric": 7, "no_default_route": "1", "driver_mtu": "1300", "bridge_name": "p2br"}},
]


@pytest.mark.long
def test_each_network_option_settles_and_is_seen_when_removed(host):
    base = {"name": "p2-n", **SUBNET}
    host.settles("network", base)
    for extra in NETWORK_OPTIONS + (NEWER_NETWORK_OPTIONS if host.major >= 5 else []):
        host.settles("network", {**base, **extra})
        host.settles("network", base)
    subnets = [
        {"subnet": "fd00:43:0::/64", "gateway": "fd00:43::1"},
        {"subnet": "10.43.2.0/24", "gateway": "10.43.2.1", "ip_range": "10.43.2.64/26"},
    ]
    host.settles("network", {"name": "p2-n", "net_config": subnets})
    assert host.outcome("network", {"name": "p2-n", "net_config": subnets[::-1]}) == "ok"
    host.settles("network", {"name": "p2-n", "ipam_driver": "none"})
    if host.major >= 5:
        host.settles("network", {**base, "interface_name": "p2br"})


@pytest.mark.versions
def test_a_network_with_containers_is_replaced_only_on_request(host):
    host.sh("network create --subnet 10.43.1.0/24 --ip-range 10.43.1.0/25 --label owner=me p2-n")
    host.sh(f"run -d --name p2-c --network p2-n:alias=db,ip=10.43.1.77 {SLEEPER}")
    before = host.inspect("network", "p2-n")
    wanted = {"name": "p2-n", **SUBNET, "opt": {"mtu": 1400}}

    refusal = host.outcome("network", wanted)
    assert "p2-c" in refusal and "recreate" in refusal
    assert host.inspect("network", "p2-n")["id"] == before["id"]

    assert "old settings" in host.outcome("network", {**wanted, "driver": "nonesuch", "recreate": True})
    assert host.inspect("network", "p2-n")["subnets"] == before["subnets"]
    assert "10.43.1.77" in host.sh("exec p2-c ip addr")

    assert host.task("network", {**wanted, "recreate": True})["actions"] == ["recreated p2-n"]
    assert host.inspect("network", "p2-n")["labels"] == {"owner": "me"}
    addresses = host.sh("exec p2-c ip addr")
    assert "10.43.1.77" in addresses and "mtu 1400" in addresses
    assert "db" in host.inspect("container", "p2-c")["NetworkSettings"]["Networks"]["p2-n"]["Aliases"]

    assert host.task("network", {"name": "p2-n", "state": "absent"})["failed"]
    host.settles("network", {"name": "p2-n", "state": "absent", "force": True})


@pytest.mark.long
@pytest.mark.parametrize("step", ["disconnect", "rm", "create"])
def test_a_killed_network_replacement_is_finished(host, lab, step):
    host.sh("network create --subnet 10.43.1.0/24 p2-n")
    host.sh(f"run -d --name p2-c --network p2-n {SLEEPER}")
    # Ends the module that started it, once, after the step.
    script = f'{host.executable} "$@"; status=$?\n[ "$2" = {step} ] && mkdir "$0.done" && kill -9 $PPID\nexit $status\n'
    wrapper = lab.sh("echo ~/p2-files/podman", host.user)
    lab.put(wrapper, "#!/bin/sh\n" + script, "755", host.user)
    wanted = {"name": "p2-n", "subnet": "10.43.2.0/24", "executable": wrapper}
    with pytest.raises(AssertionError, match="no result"):
        host.task("network", {**wanted, "recreate": True})
    host.settles("network", wanted)
    assert "10.43.2." in host.sh("exec p2-c ip addr")


@pytest.mark.long
def test_a_secret_comes_back_after_a_killed_replacement(host, lab):
    host.sh("secret create p2-s -", stdin="old-word")
    wrapper = lab.sh("echo ~/p2-files/podman", host.user)
    script = f'#!/bin/sh\n[ "$2" = create ] && kill -9 $PPID && exit\nexec {host.executable} "$@"\n'
    lab.put(wrapper, script, "755", host.user)
    with pytest.raises(AssertionError, match="no result"):
        host.task("secret", {"name": "p2-s", "data": "new-word", "executable": wrapper})
    assert "p2-s" not in host.sh("secret ls")
    host.settles("secret", {"name": "p2-s", "data": "new-word", "skip_existing": True})
    assert host.task("secret_info", {"name": "p2-s", "showsecret": True})["secrets"][0]["SecretData"] == "old-word"


@pytest.mark.versions
def test_macvlan_and_isolation(host):
    host.settles("network", {"name": "p2-n", **SUBNET, "macvlan": "eth0"})
    made = host.inspect("network", "p2-n")
    assert (made["driver"], made["network_interface"]) == ("macvlan", "eth0")
    host.settles("network", {"name": "p2-n", "opt": {"isolate": True}})
    host.settles("network", {"name": "p2-n", "opt": {"isolate": False}})
    assert host.outcome("network", {"name": "p2-n"}) == "ok"


def test_a_volume_with_something_to_lose_is_kept(host, lab):
    host.sh("volume create p2-v-long")
    host.settles("volume", {"name": "p2-v", "options": ["o=uid=0,gid=0"]})
    assert host.outcome("volume", {"name": "p2-v", "options": ["o=gid=0,uid=0"]}) == "ok"
    host.settles("volume", {"name": "p2-v", "label": {"Key": "a b"}})
    data = host.inspect("volume", "p2-v")["Mountpoint"] + "/mine"
    lab.put(data, "precious", user=host.user)

    relabelled = {"name": "p2-v", "label": {"Key": "A b"}}
    assert "recreate" in host.outcome("volume", relabelled)
    assert "left as it is" in host.outcome("volume", {**relabelled, "options": ["nonsense=1"], "recreate": True})
    assert lab.sh(f"cat {data} && rm {data}", host.user) == "precious"

    host.sh(f"create --name p2-c -v p2-v:/v {SLEEPER}")
    assert "used by p2-c" in host.outcome("volume", relabelled)
    result = host.task("volume", {**relabelled, "recreate": True}, diff=True)
    assert result["diff"]["after"] == {"label": {"Key": "A b"}}
    assert "p2-c" in result["warnings"][0]
    host.settles("volume", {"name": "p2-v", "state": "absent"})
    assert [name for name in host.sh("volume ls -q").split() if name.startswith("p2-v")] == ["p2-v-long"]


@pytest.mark.long
def test_a_volume_is_mounted_once(host):
    volume = {"name": "p2-v", "options": ["type=tmpfs", "device=tmpfs"]}
    host.settles("volume", {**volume, "state": "mounted"})
    assert host.inspect("volume", "p2-v")["MountCount"] == 1
    assert host.task("volume", {**volume, "state": "mounted"})["mount_point"].endswith("/p2-v/_data")
    host.settles("volume", {**volume, "state": "unmounted"})
    assert host.inspect("volume", "p2-v")["MountCount"] == 0


@pytest.mark.versions
def test_a_secret_changes_only_with_its_bytes(host, lab):
    def stored():
        return host.task("secret_info", {"name": "p2-s", "showsecret": True})["secrets"][0]["SecretData"]

    text = "pa ss'\"$(x)\té\n"
    host.settles("secret", {"name": "p2-s", "data": text, "force": True})
    assert host.outcome("secret", {"name": "p2-s", "data": "other", "skip_existing": True}) == "ok"
    assert "old data" in host.outcome("secret", {"name": "p2-s", "data": "other", "driver": "nonesuch"})
    assert stored() == text
    host.settles("secret", {"name": "p2-s", "env": "WORD", "labels": {"a": "b"}}, env={"WORD": "from-env"})
    assert stored() == "from-env"

    path = lab.sh("echo ~/p2-files/secret", host.user)
    lab.put(path, b"\xff\x00\r\n", user=host.user)
    host.settles("secret", {"name": "p2-s", "path": path})
    assert "must not be empty" in host.outcome("secret", {"name": "p2-s", "data": ""})
    read = host.sh("run --rm --network none --secret p2-s localhost/bb od -An -tx1 /run/secrets/p2-s")
    assert read == "ff 00 0d 0a"
    host.settles("secret", {"name": "p2-s", "state": "absent"})


@pytest.mark.long
def test_a_secret_in_another_driver(host, lab):
    store = lab.sh("mkdir -p ~/p2-files && echo ~/p2-files/store", host.user)
    commands = {"store": f"A=1,2 cat >{store}", "lookup": f'cat "{store}"', "delete": f"rm {store}", "list": "true"}
    secret = {"name": "p2-s", "data": "one", "driver": "shell", "driver_opts": commands}
    assert host.outcome("secret", secret) == "changed"
    assert host.inspect("secret", "p2-s")["Spec"]["Driver"]["Options"] == commands
    again = host.outcome("secret", secret)
    assert again == "ok" if host.major >= 5 else "`force: true`" in again and "needs Podman 4.7" in again
    assert host.outcome("secret", {**secret, "data": "two", "force": True}) == "changed"
    assert lab.sh(f"cat {store}", host.user) == "two"


def test_info_exec_and_generated_units(host, lab):
    host.sh(f"run -d --name p2-c --network none {SLEEPER}")
    found = host.task("container_info", {"name": ["p2-none", "p2-c", "p2-neither"]})["containers"]
    assert [container["Name"] for container in found] == ["p2-c"]
    assert len(host.task("image_info", {"name": ["localhost/bb", "p2-none"]})["images"]) == 1
    assert host.task("pod_info", {"name": "p2-none"})["pods"] == []
    assert "podman" in [network["name"] for network in host.task("network_info", {})["networks"]]
    assert "p2-none" in host.outcome("volume_info", {"name": "p2-none"})

    script = {"name": "p2-c", "argv": ["sh", "-c", 'echo "$A"; touch /ran; exit 3'], "env": {"A": "$(x) 'y'"}}
    assert host.outcome("container_exec", script, check=True) == "changed"
    assert host.task("container_exec", {"name": "p2-c", "command": "test ! -e /ran"})["rc"] == 0
    result = host.task("container_exec", script)
    assert (result["failed"], result["rc"], result["stdout"]) == (True, 3, "$(x) 'y'\n")
    assert host.task("container_exec", {"name": "p2-c", "command": "true", "detach": True})["exec_id"]

    units = {"name": "p2-c", "dest": "~/p2-files/units", "restart_policy": "no-restart", "env": {"A": "b c"}}
    host.settles("generate_systemd", units)
    assert host.outcome("generate_systemd", {**units, "start_timeout": 9}, check=True) == "changed"
    written = lab.sh("cat ~/p2-files/units/container-p2-c.service", host.user)
    assert "Restart=no\n" in written and "A=b c" in written and "TimeoutStartSec" not in written


def test_a_missing_or_hung_podman_is_an_error(lab):
    missing = lab.module("podman_volume", {"name": "p2-v", "executable": "p2-nonesuch"})
    assert "is not installed" in missing["msg"]
    lab.put("/tmp/p2-hung", "#!/bin/sh\nexec sleep 60\n", "755")
    hung = lab.module(
        "podman_volume", {"name": "p2-v", "executable": "/tmp/p2-hung"}, env={"GOPACK_PODMAN_TIMEOUT": 0.2}
    )
    assert "did not finish" in hung["msg"]
    lab.put("/tmp/p2-hung", '#!/bin/sh\n[ "$2" = create ] && exec sleep 600\necho []\n', "755")
    hung = lab.module("podman_volume", {"name": "p2-v", "executable": "/tmp/p2-hung"}, env={"GOPACK_PODMAN_TIMEOUT": 1})
    lab.sh("rm /tmp/p2-hung")
    assert "volume create` did not finish in 5s" in hung["msg"]


@pytest.mark.long
def test_what_the_peer_made_is_no_change(lab):
    tasks = {
        "podman_network": {"name": "p2-peer", "subnet": "10.43.3.0/24", "opt": {"mtu": 1400}, "internal": True},
        "podman_volume": {"name": "p2-peer", "label": {"a": "b"}, "options": ["o=uid=5"]},
        "podman_secret": {"name": "p2-peer", "data": "hunter2", "labels": {"a": "b"}},
    }
    play = [
        {f"{collection}.{module}": {**args, "state": state}}
        for collection, state in [
            ("containers.podman", "present"),
            ("gopack.core", "present"),
            ("gopack.core", "absent"),
        ]
        for module, args in tasks.items()
    ]
    assert lab.play(play, interpreter="python").outcomes == ["changed"] * 3 + ["ok"] * 3 + ["changed"] * 3


@pytest.mark.long
def test_a_pod_keeps_its_port_when_its_network_is_replaced(host, lab):
    host.sh("network create --subnet 10.43.1.0/24 p2-n")
    host.sh("pod create --network p2-n -p 8201:80 p2-pod")
    try:
        host.sh("run -d --pod p2-pod --stop-timeout 0 localhost/bb sh -c 'echo hi >/index.html; exec httpd -f -h /'")
        assert host.outcome("network", {"name": "p2-n", "subnet": "10.43.2.0/24", "recreate": True}) == "changed"
        fetch = "exec 3<>/dev/tcp/127.0.0.1/8201; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
        assert lab.sh("timeout 30 bash", stdin=fetch).endswith("hi")
    finally:
        host.sh("pod rm -f -t0 p2-pod")


def test_two_plays_at_once_create_once(host):
    with ThreadPoolExecutor(3) as pool:
        outcomes = pool.map(lambda _: host.outcome("secret", {"name": "p2-s", "data": "word"}), range(3))
    assert sorted(outcomes) == ["changed", "ok", "ok"]


@pytest.mark.versions
@pytest.mark.parametrize(
    ("module", "settings"),
    [
        ("container", {"image": "--x", "stop_time": "soon", "delete_time": "soon", "quadlet_state": "started"}),
        ("pod", {"hostname": "a\0b", "quadlet_state": "started"}),
        ("network", {"subnet": "none", "route": ["10.0.0.0/8,blackhole"], "quadlet_state": "started"}),
        ("volume", {"options": ["nonsense"], "quadlet_state": "started"}),
        ("secret", {"data": "", "driver": "nonesuch"}),
        ("image", {"tag": "no tag", "path": "/nowhere", "quadlet_state": "started"}),
    ],
)
def test_what_cannot_exist_is_absent(lab, module, settings):
    host = Podman(lab, SYSTEM_ENGINE)
    names = ["", "--all", "No such/né", "a\0b", "a@sha256:1", "n" * 300]
    for task in [{"name": "p2-none", **settings}, *({"name": name} for name in names)]:
        assert host.outcome(module, {**task, "state": "absent"}) == "ok", task


@pytest.mark.only_on("bookworm")
def test_an_option_that_podman_is_too_old_for_changes_nothing(lab):
    host = Podman(lab, "podman4", "p2-old")
    workload = {"image": "localhost/bb", "state": "created"}
    try:
        for kind, base, new, version in [
            ("container", workload, {"health_startup_cmd": "true"}, "4.4"),
            ("pod", {}, {"restart_policy": "always"}, "4.6"),
            ("network", {}, {"route": ["10.44.9.0/24,10.43.1.2"]}, "4.6"),
            ("volume", {}, {"options": ["type=tmpfs", "device=tmpfs", "o=size=1m"]}, "4.8"),
        ]:
            task = {"name": f"p2-old-{kind}", **base}
            needs = f"needs Podman {version} or later, but this host has 4.3"
            assert needs in host.outcome(kind, task | new)
            assert host.outcome(kind, task) == "changed"
            # Podman lists a pod's namespaces in no fixed order.
            before = host.inspect(kind, task["name"]) | {"SharedNamespaces": None}
            result = host.task(kind, task | new)
            assert needs in result["msg"] and next(iter(new)) in result["msg"] and not result["changed"], result
            assert host.inspect(kind, task["name"]) | {"SharedNamespaces": None} == before
    finally:
        host.clean("network", "volume")
