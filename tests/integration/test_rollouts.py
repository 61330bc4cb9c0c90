"""Changes that must take effect, and failures that must lose nothing, where only a real engine can show it."""

import pytest
from harness.killer import kill_when
from harness.podman import PODMAN5, SYSTEM_ENGINE, Podman
from harness.quadlet import remove_services

pytestmark = pytest.mark.engines

DIR = "/var/tmp/ro"
PLAIN = {"name": "ro-web", "image": "localhost/bb", "command": "sleep 1d", "stop_timeout": 0}
RUNS = {"state": "quadlet", "quadlet_state": "started"}
SERVICE = {**PLAIN, **RUNS, "network": "none", "settle_time": 0}


def cleaned_up(lab, engine):
    podman = Podman(lab, engine, "ro-")
    lab.sh(f"mkdir -p {DIR}")
    yield podman
    remove_services(podman, "ro-")
    podman.clean("network", "volume", "secret")
    lab.sh(f"umount {DIR}/small; rm -rf {DIR}")


@pytest.fixture
def host(lab):
    yield from cleaned_up(lab, "podman5")


@pytest.fixture
def system_podman(lab):
    yield from cleaned_up(lab, SYSTEM_ENGINE)


def warnings(result):
    return " ".join(result.get("warnings", []))


def test_a_quadlet_that_has_to_be_healthy_is_rolled_back_and_says_what_that_cost(host):
    task = {**SERVICE, "quadlet_state": "healthy", "healthcheck": ["/bin/ls", "/tmp"], "healthcheck_retries": 1}
    task |= {"healthcheck_interval": "1s", "volume": ["/data"]}
    host.settles("container", task)
    sick = {**task, "healthcheck": "/bin/false"}
    assert "give /data a named volume" in warnings(host.task("container", sick, check=True))
    result = host.task("container", sick)
    assert result["failed"] and result["changed"] and "is unhealthy" in result["msg"]
    assert "without the data of its anonymous volumes: /data" in result["msg"] and "as they were" not in result["msg"]
    assert host.inspect("container", "ro-web")["Config"]["Healthcheck"]["Test"] == ["CMD", "/bin/ls", "/tmp"]

    sick["quadlet_state"] = "started"
    assert host.outcome("container", sick) == "changed"
    host.sh("healthcheck run ro-web", check=False)
    assert "its health check fails" in warnings(host.task("container", sick))


def test_the_only_member_of_a_quadlet_pod_can_change(host):
    host.settles("pod", {"name": "ro-pod", **RUNS, "network": ["none"]})
    member = {**SERVICE, "network": None, "pod": "ro-pod", "settle_time": 1}
    assert host.outcome("container", member) == "changed"
    host.settles("container", {**member, "env": {"A": "1"}})
    assert "were put back" in host.outcome("container", {**member, "command": "false", "settle_time": 5})
    assert host.sh("exec ro-web sh -c 'echo $A'") == "1"


@pytest.mark.long
def test_a_quadlet_network_gets_its_new_settings_or_restarts_nothing(host):
    def subnet():
        return host.inspect("network", "ro-net")["subnets"][0]["subnet"]

    network = {"name": "ro-net", **RUNS, "subnet": "10.48.1.0/24"}
    host.settles("network", network)
    host.settles("network", {**network, "subnet": "10.48.2.0/24"})
    assert subnet() == "10.48.2.0/24"
    host.settles("container", {**SERVICE, "network": "ro-net.network"})
    member = host.inspect("container", "ro-web")["Id"]
    assert "cut off the containers ro-web" in host.outcome("network", network)
    assert (subnet(), host.inspect("container", "ro-web")["Id"]) == ("10.48.2.0/24", member)
    host.settles("network", {**network, "recreate": True})
    assert host.outcome("container", {**SERVICE, "network": "ro-net.network"}) == "ok"
    assert "inet 10.48.1." in host.sh("exec ro-web ip address")


@pytest.mark.long
def test_a_quadlet_volume_gets_its_new_settings_unless_it_holds_data(host, lab):
    volume = {"name": "ro-data", **RUNS, "label": {"v": "1"}}
    host.settles("volume", volume)
    host.settles("volume", {**volume, "label": {"v": "2"}})
    found = host.inspect("volume", "ro-data")
    assert found["Labels"] == {"v": "2"}
    lab.sh(f"touch {found['Mountpoint']}/kept")
    assert "it holds data" in host.outcome("volume", volume)
    host.settles("volume", {"name": "ro-data", "state": "absent", "quadlet_filename": "ro-data"})
    assert not lab.succeeds("systemctl cat ro-data-volume")


def test_absent_takes_a_quadlets_file_and_service_along_if_it_names_the_file(host, lab):
    absent = {"name": "ro-web", "state": "absent"}
    assert host.outcome("container", {**SERVICE, "quadlet_filename": "ro-other"}) == "changed"
    assert "ro-other.container will bring" in warnings(host.task("container", absent, check=True))
    host.settles("container", {**absent, "quadlet_filename": "ro-other"})
    assert not lab.succeeds("systemctl cat ro-other") and not host.has("container", "ro-web")


@pytest.mark.long
def test_a_bad_env_file_is_taken_back_after_a_kill(host, lab):
    lab.put(f"{DIR}/env", "A=good\n")
    task = {**SERVICE, "env_file": f"{DIR}/env", "command": "sh -c 'test $A = good && exec sleep 1d'", "settle_time": 2}
    host.settles("container", task)
    lab.put(f"{DIR}/env", "A=bad\n")
    running = lab.sh("systemctl show -P InvocationID ro-web")
    restarted = f'[ "$(systemctl show -P InvocationID ro-web)" != {running} ]'
    kill_when(lab, "podman_container", {**task, "executable": PODMAN5}, restarted)
    assert "former image and environment" in host.outcome("container", task)
    assert host.sh("exec ro-web sh -c 'echo $A'") == "good"


@pytest.mark.long
@pytest.mark.versions
def test_a_container_whose_stop_was_cut_off_runs_again(system_podman, lab):
    task = {**PLAIN, "stop_timeout": 3}
    system_podman.settles("container", task)
    lab.sh("timeout -s KILL 2 podman stop ro-web", check=False)
    assert system_podman.inspect("container", "ro-web")["State"]["Status"] == "stopping"
    system_podman.settles("container", task)
    assert system_podman.inspect("container", "ro-web")["State"]["Running"]


@pytest.mark.long
@pytest.mark.versions
def test_a_stopped_member_keeps_its_address_when_its_network_is_replaced(system_podman):
    network = {"name": "ro-net", "subnet": "10.48.0.0/24"}
    system_podman.settles("network", network)
    system_podman.settles("container", {**PLAIN, "state": "created", "network": "ro-net", "ip": "10.48.0.60"})
    assert system_podman.outcome("network", {**network, "recreate": True}) == "changed"
    system_podman.sh("start ro-web")
    assert "10.48.0.60/24" in system_podman.sh("exec ro-web ip address")


def test_a_full_disk_leaves_every_secret_readable(system_podman, lab):
    store = "/var/lib/containers/storage/secrets"
    lab.sh(f"mkdir -p {store} && mount -t tmpfs -o size=256k small {store}")
    try:
        tasks = [{"name": f"ro-{name}", "data": name * 5000} for name in "ab"]
        assert [system_podman.outcome("secret", task) for task in tasks] == ["changed"] * 2
        lab.sh(f"! cat /dev/zero >{store}/filler")
        for name in ("ro-a", "ro-new"):
            result = system_podman.task("secret", {"name": name, "data": "x" * 50000})
            assert result["failed"] and not result["changed"] and "no space left" in result["msg"]
        assert [system_podman.outcome("secret", task) for task in tasks] == ["ok"] * 2
    finally:
        lab.sh(f"umount {store}")


@pytest.mark.long
def test_docker_keeps_a_guests_network_and_an_anonymous_volume(lab):
    task = {**PLAIN, "volumes": ["/data"], "restart_policy": "always"}
    try:
        assert lab.module("docker_container", task)["changed"]
        lab.sh("docker exec ro-web touch /data/kept")
        lab.sh("docker run -d --name ro-side --stop-timeout 0 --network container:ro-web localhost/bb sleep 1d")
        assert "is back" in lab.module("docker_container", {**task, "command": "/nowhere"})["msg"]
        assert "eth0" in lab.sh("docker exec ro-side ip address")

        change = {"name": "ro-web", "env": {"A": "1"}}
        started = "docker ps --format '{{.Names}} {{.Status}}' -a | grep 'ro-web.gopack-old Exited'"
        started += " && docker exec ro-web true"
        kill_when(lab, "docker_container", {**change, "settle_time": 60}, started)
        lab.sh("systemctl restart docker")
        assert lab.sh("docker ps -f name=ro-web --format '{{.Names}}'") == "ro-web"
        lab.sh("docker stop -t 0 ro-web")
        assert not lab.module("docker_container", change)["failed"]
        assert lab.sh("docker exec ro-web sh -c 'echo $A; ls /data'").split() == ["1", "kept"]
        assert not lab.module("docker_container", task)["changed"]
    finally:
        lab.sh("docker rm -fv ro-side ro-web ro-web.gopack-old", check=False)


def test_a_home_that_does_not_fit_stays_where_it_is(lab):
    move = {"name": "ro-user", "home": f"{DIR}/small/home", "move_home": True}
    lab.sh(f"mkdir -p {DIR}/small && mount -t tmpfs -o size=64k small {DIR}/small")
    lab.sh(f"useradd -md {DIR}/home ro-user && head -c 200k /dev/zero >{DIR}/home/file")
    try:
        result = lab.module("ansible.builtin.user", move)
        assert result["failed"] and not result["changed"] and "No space left" in result["msg"]
        assert lab.sh(f"echo ~ro-user; ls -A {DIR}/small") == f"{DIR}/home"
        lab.sh(f"mount -o remount,size=1m {DIR}/small")
        assert lab.module("ansible.builtin.user", move)["changed"]
        assert lab.sh(f"stat -c '%U %s' ~ro-user/file; stat -c %U ~ro-user; ls {DIR}") == "root 204800\nro-user\nsmall"
    finally:
        lab.sh(f"userdel ro-user; umount {DIR}/small; rm -rf {DIR}")


@pytest.mark.versions
def test_the_end_of_a_long_log_is_in_the_message(lab):
    content = "[Service]\nType=oneshot\nExecStart=/bin/sh -c 'seq 1500; echo the real cause; exit 1'\n"
    result = lab.module("systemd_unit", {"name": "ro-job", "content": content, "state": "started"})
    assert result["failed"] and "the real cause" in result["journal"]


@pytest.mark.long
@pytest.mark.versions
def test_only_work_that_makes_no_progress_is_cut_off(system_podman, lab):
    impatient = {"env": {"GOPACK_IDLE_TIMEOUT": 4}}
    system_podman.settles("container", PLAIN)
    busy = "end=$(($(date +%s) + 9)); while [ $(date +%s) -lt $end ]; do head -c 999999 /dev/zero >/tmp/f; done"
    for script, want in ((busy, "changed"), ("sleep 600", "GOPACK_IDLE_TIMEOUT")):
        task = {"name": "ro-web", "argv": ["sh", "-c", script]}
        assert want in system_podman.outcome("container_exec", task, **impatient)
    # It accepts a connection, and says nothing.
    lab.sh("systemd-run --collect -u ro-silent busybox nc -ll -p 8259 -e sleep 1d")
    try:
        pull = {"name": "127.0.0.1:8259/silent", "validate_certs": False}
        assert "made no progress for 4s" in system_podman.outcome("image", pull, **impatient)
    finally:
        lab.sh("systemctl stop ro-silent")
