"""docker_container against the lab's daemon."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

NAME = "dk-c"
BASE = {"name": NAME, "image": "localhost/bb", "command": ["sleep", "1d"], "stop_timeout": 0, "settle_time": 0}
PEER = "community.docker.docker_container"


@pytest.fixture(scope="module", autouse=True)
def surroundings(lab):
    lab.sh("""
        docker network create --subnet 10.45.1.0/24 dk-cnet1; docker network create --subnet 10.45.2.0/24 dk-cnet2
        docker run -d --name dk-cside --ipc shareable -v /side localhost/bb sleep 1d
        docker import -c 'ENV A=image' -c 'LABEL from=image' -c 'EXPOSE 99' -c 'VOLUME /v' -c 'CMD ["sleep", "2d"]' \
            /srv/bb.tar localhost/dk-rich
        mkdir -p /tmp/dk-c; echo A=1 >/tmp/dk-c/one.env; echo A=2 >/tmp/dk-c/two.env
    """)
    yield
    lab.sh("""
        docker rm -fv dk-cside; docker network rm dk-cnet1 dk-cnet2; docker rmi localhost/dk-rich localhost/dk-moving
        docker volume rm -f dk-cvol; rm -r /tmp/dk-c
    """)


@pytest.fixture(autouse=True)
def clean(lab):
    yield
    left = lab.sh(f"docker ps -aq -f name={NAME}.gopack; docker rm -fv {NAME} >/dev/null 2>&1; true")
    assert not left, "the old container was left behind"


@pytest.fixture
def task(lab):
    def run(check=False, fails=False, module="docker_container", **options):
        result = lab.module(module, {**BASE, **options}, check=check, diff=True)
        assert result["failed"] == fails, result.get("msg")
        return result

    return run


def inspect(lab):
    return json.loads(lab.sh(f"docker container inspect {NAME}"))[0]


def dig(document, path):
    for key in path.split("."):
        document = document[int(key) if isinstance(document, list) else key]
    return document


# Option, a value, another value, and where inspect shows the other one as what.
OPTIONS = [
    ("command", "sleep 1d", 'sh -c "sleep 2d"', "Config.Cmd", ["sh", "-c", "sleep 2d"]),
    ("entrypoint", [], ["env", "-i"], "Config.Entrypoint", ["env", "-i"]),
    ("env", {"A": "abc"}, {"A": "ABC $(x)\né"}, "Config.Env", ["A=ABC $(x)\né"]),
    ("env_file", "/tmp/dk-c/one.env", "/tmp/dk-c/two.env", "Config.Env", ["A=2"]),
    ("labels", {"a.b": "1"}, {"a.b": 2}, "Config.Labels", {"a.b": "2"}),
    ("user", "1", "2:3", "Config.User", "2:3"),
    ("groups", [5], [6], "HostConfig.GroupAdd", ["6"]),
    ("working_dir", "/tmp/", "/etc", "Config.WorkingDir", "/etc"),
    ("hostname", "a", "b", "Config.Hostname", "b"),
    ("domainname", "a.test", "b.test", "Config.Domainname", "b.test"),
    ("init", False, True, "HostConfig.Init", True),
    ("tty", False, True, "Config.Tty", True),
    ("interactive", False, True, "Config.OpenStdin", True),
    ("detach", True, False, "Config.AttachStdout", True),
    ("auto_remove", False, True, "HostConfig.AutoRemove", True),
    ("runtime", "runc", "io.containerd.runc.v2", "HostConfig.Runtime", "io.containerd.runc.v2"),
    (
        "published_ports",
        ["8400-8401:80-81", 82],
        ["[::1]:8402:80/udp"],
        "HostConfig.PortBindings.80/udp.0.HostIp",
        "::1",
    ),
    ("exposed_ports", ["80-82"], ["53/udp"], "Config.ExposedPorts", {"53/udp": {}}),
    ("publish_all_ports", False, True, "HostConfig.PublishAllPorts", True),
    ("network_mode", "container:dk-cside", "none", "HostConfig.NetworkMode", "none"),
    ("mac_address", "02-42-AC-11-00-F1", "02:42:ac:11:00:f2", "Config.MacAddress", "02:42:ac:11:00:f2"),
    ("links", ["dk-cside"], ["dk-cside:db"], "HostConfig.Links", ["/dk-cside:/dk-c/db"]),
    ("dns_servers", ["10.45.0.1", "10.45.0.2"], ["10.45.0.2", "10.45.0.1"], "HostConfig.Dns.0", "10.45.0.2"),
    ("dns_search_domains", ["a.test"], [], "HostConfig.DnsSearch", []),
    ("dns_opts", ["ndots:1"], ["ndots:2"], "HostConfig.DnsOptions", ["ndots:2"]),
    ("etc_hosts", {"a": "10.45.0.1"}, {"a": "10.45.0.2"}, "HostConfig.ExtraHosts", ["a:10.45.0.2"]),
    ("volumes", ["dk-cvol:/d", "/anonymous"], ["/tmp/dk-c:/d:ro"], "Mounts.0.RW", False),
    (
        "mounts",
        [{"target": "/d", "source": "dk-cvol", "no_copy": True}, {"target": "/b", "source": "/tmp", "type": "bind"}],
        [{"target": "/d", "type": "tmpfs", "tmpfs_size": "1M", "tmpfs_mode": "700"}],
        "HostConfig.Mounts.0.TmpfsOptions",
        {"SizeBytes": 1 << 20, "Mode": 0o700},
    ),
    ("tmpfs", ["/run"], ["/run:size=1m"], "HostConfig.Tmpfs", {"/run": "size=1m"}),
    ("volumes_from", ["dk-cside"], ["dk-cside:ro"], "Mounts.0.RW", False),
    ("volume_driver", "", "local", "HostConfig.VolumeDriver", "local"),
    ("read_only", False, True, "HostConfig.ReadonlyRootfs", True),
    ("shm_size", "1g", "2M", "HostConfig.ShmSize", 2 << 20),
    ("devices", ["/dev/null:/dev/a"], ["/dev/zero:/dev/a:r"], "HostConfig.Devices.0.CgroupPermissions", "r"),
    ("device_cgroup_rules", ["c 1:3 r"], ["c 1:5 r"], "HostConfig.DeviceCgroupRules", ["c 1:5 r"]),
    (
        "device_requests",
        [{"count": 1}],
        [{"count": -1, "capabilities": [["gpu"]]}],
        "HostConfig.DeviceRequests.0.Count",
        -1,
    ),
    ("privileged", False, True, "HostConfig.Privileged", True),
    ("capabilities", ["net_admin"], ["SYS_TIME"], "HostConfig.CapAdd", ["SYS_TIME"]),
    ("cap_drop", ["CAP_CHOWN"], ["ALL"], "HostConfig.CapDrop", ["ALL"]),
    (
        "security_opts",
        ["no-new-privileges:true"],
        ["seccomp=unconfined"],
        "HostConfig.SecurityOpt",
        ["seccomp=unconfined"],
    ),
    (
        "sysctls",
        {"net.core.somaxconn": 1},
        {"net.core.somaxconn": 2},
        "HostConfig.Sysctls",
        {"net.core.somaxconn": "2"},
    ),
    ("ipc_mode", "container:dk-cside", "shareable", "HostConfig.IpcMode", "shareable"),
    ("pid_mode", "container:dk-cside", "host", "HostConfig.PidMode", "host"),
    ("uts", "", "host", "HostConfig.UTSMode", "host"),
    ("userns_mode", "", "host", "HostConfig.UsernsMode", "host"),
    ("cgroupns_mode", "private", "host", "HostConfig.CgroupnsMode", "host"),
    ("cgroup_parent", "dka.slice", "dkb.slice", "HostConfig.CgroupParent", "dkb.slice"),
    ("oom_score_adj", 100, 200, "HostConfig.OomScoreAdj", 200),
    ("ulimits", ["nofile:100"], ["nofile:100:200"], "HostConfig.Ulimits.0.Hard", 200),
    ("restart_policy", "always", "no", "HostConfig.RestartPolicy.Name", "no"),
    ("stop_signal", "SIGINT", "SIGUSR1", "Config.StopSignal", "SIGUSR1"),
    ("log_driver", "json-file", "none", "HostConfig.LogConfig.Type", "none"),
    ("healthcheck", {"test": "true"}, {"test": "true", "interval": "1m30s"}, "Config.Healthcheck.Interval", 90 * 10**9),
    ("restart_retries", 1, 2, "HostConfig.RestartPolicy.MaximumRetryCount", 2),
    ("log_options", {"max-size": "1m"}, {"max-size": "2m"}, "HostConfig.LogConfig.Config", {"max-size": "2m"}),
    ("stop_timeout", 0, 3, "Config.StopTimeout", 3),
]
COMPANIONS = {"restart_retries": {"restart_policy": "on-failure"}, "log_options": {"log_driver": "json-file"}}


@pytest.mark.parametrize(("option", "first", "second", "path", "shown"), OPTIONS, ids=[row[0] for row in OPTIONS])
def test_each_option_settles_and_is_seen(task, option, first, second, path, shown):
    common = {"state": "present", "comparisons": {"*": "strict"}, **COMPANIONS.get(option, {})}
    results = [task(**common, **{option: value}) for value in (first, first, second, second)]
    assert [result["changed"] for result in results] == [True, False, True, False], results[1].get("diff")
    assert option.removesuffix("_file") in {**results[2]["diff"]["before"], **results[2]["diff"]["after"]}
    assert dig(results[3]["container"], path) == shown


def test_a_limit_that_the_kernel_lacks_settles(task):
    limits = {"memory": "64M", "memory_swap": "128M", "memory_swappiness": 1, "cpu_shares": 9, "pids_limit": 9}
    limits |= {"blkio_weight": 10, "oom_killer": True, "device_read_bps": [{"path": "/dev/null", "rate": "1M"}]}
    task(state="present", **limits)
    again = task(state="present", **limits)
    assert not again["changed"]
    assert again["container"]["HostConfig"]["Memory"] or "memory has no effect" in str(again["warnings"])


@pytest.mark.versions
def test_the_life_of_a_container(lab, task):
    assert task(check=True)["changed"]
    assert not lab.succeeds(f"docker container inspect {NAME}")
    for options, status in [
        ({"state": "present"}, "created"),
        ({}, "running"),
        ({"paused": True}, "paused"),
        ({"paused": False}, "running"),
        ({"state": "stopped", "force_kill": True, "image": None}, "exited"),
    ]:
        assert [task(check=check, **options)["changed"] for check in (True, False, False)] == [True, True, False]
        assert inspect(lab)["State"]["Status"] == status
    assert [task(state="absent")["changed"] for _ in range(2)] == [True, False]
    assert lab.module("docker_container_info", {"name": NAME})["exists"] is False


def test_a_name_is_not_taken_for_the_start_of_an_id(lab, task):
    prefix = task(state="present")["container"]["Id"][:6]
    assert not task(name=prefix, state="absent")["changed"]
    assert lab.module("docker_container_info", {"name": NAME})["container"] == inspect(lab)


def test_comparisons(task):
    rich = {"image": "localhost/dk-rich", "state": "present", "command": None}
    task(**rich, env={"B": "1"}, capabilities=["NET_ADMIN"], labels={"x": "1"})
    strict = {"*": "strict"}
    for options, changed in [
        ({}, False),
        ({"image": "localhost/dk-rich:latest", "env": {}, "command": []}, False),
        ({"env": {"B": "2"}, "comparisons": {"env": "ignore"}}, False),
        ({"env": {"B": "1"}, "capabilities": ["cap_net_admin"], "labels": {"x": "1"}, "comparisons": strict}, False),
        ({"env": {"B": "1"}, "labels": {"x": "1"}, "comparisons": strict}, True),
        ({"env": {"B": "1"}, "labels": {"x": "1"}, "comparisons": strict, "module": PEER}, False),
        ({"env": {}, "comparisons": {"env": "strict"}}, True),
        ({"labels": {"x": "1", "from": "image"}, "comparisons": {"labels": "strict"}}, False),
        ({"image": "localhost/bb"}, True),
        ({"image": "localhost/bb", "comparisons": {"image": "ignore"}}, False),
    ]:
        assert task(check=True, **{**rich, **options})["changed"] == changed, options


def test_a_moved_tag_replaces_the_container(lab, task):
    for source, changes in [("bb", [True, False]), ("dk-rich", [True, False])]:
        lab.sh(f"docker tag localhost/{source} localhost/dk-moving")
        assert [task(image="localhost/dk-moving", state="present")["changed"] for _ in changes] == changes


MACS = {"dk-cnet1": "02:00:00:00:45:01", "dk-cnet2": "02:00:00:00:45:02"}


def macs(lab):
    return set(lab.sh(f"docker exec {NAME} sh -c 'cat /sys/class/net/eth*/address'").split())


@pytest.mark.versions
def test_the_containers_mac_address_is_kept(lab, task):
    options = {"mac_address": MACS["dk-cnet1"], "networks": [{"name": "dk-cnet1"}]}
    assert "deprecated" not in str(task(**options).get("warnings"))
    assert [task(**options, state="stopped")["changed"] for _ in range(2)] == [True, False]
    for change in (options, {**options, "networks": [{"name": "dk-cnet1", "aliases": ["db"]}]}):
        assert [task(**change)["changed"] for _ in range(2)] == [True, False]
        assert macs(lab) == {MACS["dk-cnet1"]}
    assert task(image=None, env={"A": "1"})["changed"]
    assert macs(lab) == {MACS["dk-cnet1"]}
    assert task(image=None, mac_address=MACS["dk-cnet2"])["changed"]
    assert macs(lab) == {MACS["dk-cnet2"]}


@pytest.mark.only_on("forky")
def test_the_mac_address_on_each_network_is_kept(lab, task):
    networks = [{"name": name, "mac_address": mac} for name, mac in MACS.items()]
    assert [task(networks=networks)["changed"] for _ in range(2)] == [True, False]
    assert task(image=None, env={"A": "1"})["changed"]
    assert macs(lab) == set(MACS.values())
    replaced = {"name": "dk-cnet1", "ipam_config": [{"subnet": "10.45.1.0/24"}], "force": True}
    warnings = str(lab.module("docker_network", replaced).get("warnings"))
    # Before API 1.54, the daemon takes a MAC address only for a new container.
    lost = float(lab.sh("docker version -f '{{.Server.APIVersion}}'")) < 1.54
    assert (macs(lab) != set(MACS.values()), "loses its MAC address" in warnings) == (lost, lost)
    assert task(networks=networks)["changed"] == lost
    assert [task(networks=networks, state="stopped")["changed"] for _ in range(2)] == [True, False]
    assert [task(networks=networks)["changed"] for _ in range(2)] == [True, False]
    assert macs(lab) == set(MACS.values())


@pytest.mark.only_on("forky")
def test_tmpfs_options(lab, task):
    for flag in ("exec", "noexec"):
        mounts = [{"target": "/m", "type": "tmpfs", "tmpfs_options": [{flag: None}]}]
        assert [task(mounts=mounts)["changed"] for _ in range(2)] == [True, False]
        assert ("noexec" in lab.sh(f"docker exec {NAME} grep ' /m ' /proc/mounts")) == (flag == "noexec")


def test_a_task_with_no_image_keeps_the_rest(lab, task):
    task(hostname="kept", networks=[{"name": "dk-cnet1", "aliases": ["kept"]}])
    assert task(image=None, command=None, env={"A": "2"})["changed"]
    assert lab.sh(f"docker exec {NAME} sh -c 'echo $A $(hostname)'") == "2 kept"
    assert "kept" in inspect(lab)["NetworkSettings"]["Networks"]["dk-cnet1"]["Aliases"]


@pytest.mark.versions
def test_networks_change_in_place(lab, task):
    one, two = {"name": "dk-cnet1", "ipv4_address": "10.45.1.9"}, {"name": "dk-cnet2", "aliases": ["db"]}
    made = task(networks=[one])["container"]["Id"]
    for options, joined in [
        ({"networks": [one, two]}, 2),
        ({"networks": [{**one, "ipv4_address": "10.45.1.8"}]}, 2),
        ({"networks": [one], "comparisons": {"networks": "strict"}}, 1),
    ]:
        assert [task(**options)["changed"] for _ in range(2)] == [True, False]
        assert len(inspect(lab)["NetworkSettings"]["Networks"]) == joined
    task(networks=[{**one, "ipv4_address": "10.45.9.9"}], fails=True)
    task(networks=[one, {**two, "ipv4_address": "10.45.9.9"}], fails=True)
    assert task(networks=[one], restart=True)["changed"]
    now = inspect(lab)
    assert list(now["NetworkSettings"]["Networks"]) == ["dk-cnet1"]
    assert (now["Id"], now["NetworkSettings"]["Networks"]["dk-cnet1"]["IPAddress"]) == (made, "10.45.1.9")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"command": ["/nowhere"]}, "/nowhere"),
        ({"command": "sh -c 'echo bad config; exit 3'", "settle_time": 20}, "bad config"),
        ({"state": "healthy", "healthcheck": {"test": "echo ill; false", "interval": "50ms", "retries": 1}}, "ill"),
        ({"image": "localhost:8499/dk-missing"}, "cannot pull the image localhost:8499/dk-missing"),
        ({"image": "localhost/dk-missing", "pull": "never"}, "pull is never"),
        ({"published_ports": ["22:80"]}, "address already in use"),
        ({"networks": [{"name": "dk-none"}]}, "no network dk-none"),
    ],
)
def test_a_failed_change_loses_nothing(lab, task, options, cause):
    made = task()["container"]["Id"]
    lab.sh(f"docker exec {NAME} touch /tmp/mine")
    result = task(fails=True, **options)
    assert cause in result["msg"]
    assert not result["changed"]
    assert inspect(lab)["Id"] == made
    lab.sh(f"docker exec {NAME} ls /tmp/mine")


def test_one_that_removes_itself_is_made_again(lab, task):
    options = {"auto_remove": True, "env": {"A": "old"}, "networks": [{"name": "dk-cnet1"}, {"name": "dk-cnet2"}]}
    task(**options)
    assert "status 3" in task(fails=True, auto_remove=True, command="sh -c 'exit 3'", settle_time=20)["msg"]
    assert not task(**options)["changed"]
    assert lab.sh(f"docker exec {NAME} sh -c 'echo $A'") == "old"


def test_a_killed_replacement_is_cleared_up(lab, task):
    made = task()["container"]["Id"]
    lab.sh(f"docker rename {NAME} {NAME}.gopack-old; docker create --name {NAME} localhost/bb true")
    result = task()
    assert result["changed"]
    assert result["container"]["Id"] == made


def test_two_runs_at_once_make_one_container(task):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: task(), range(3)))
    assert sorted(result["changed"] for result in results) == [False, False, True]


def test_healthy_waits(task):
    check = {"test": ["CMD", "ls", "/tmp/up"], "interval": "100ms", "retries": 500}
    options = {"state": "healthy", "healthcheck": check, "command": "sh -c 'sleep 1; touch /tmp/up; sleep 1d'"}
    assert task(**options)["container"]["State"]["Health"]["Status"] == "healthy"
    assert not task(**options)["changed"]


@pytest.mark.parametrize("options", [{"cleanup": True}, {"auto_remove": True}, {"cleanup": True, "tty": True}])
def test_running_attached(lab, task, options):
    done = task(detach=False, command="echo -n out", **options)
    assert (done["status"], done["container"]["Output"]) == (0, "out")
    failed = task(detach=False, command="sh -c 'echo why >&2; exit 4'", fails=True, **options)
    assert failed["status"] == 4
    assert "why" in failed["msg"]
    assert not lab.succeeds(f"docker container inspect {NAME}")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"docker_host": "unix:///tmp/dk-c/none.sock"}, "cannot reach the Docker daemon at unix:///tmp/dk-c/none.sock"),
        ({"name": "../x"}, "cannot name a container"),
        ({"image": None}, "no image to create it from"),
        ({"image": "Not An Image"}, "cannot name an image"),
        ({"kernel_memory": "1G"}, "does not support the option kernel_memory"),
        ({"comparisons": {"user": "allow_more_present"}}, "user is one value"),
        ({"published_ports": ["web:80:80"]}, "not an IP address"),
        ({"memory": "lots"}, "memory"),
        ({"mounts": [{"target": "/d", "subpath": "x"}], "api_version": "1.41"}, "needs Docker API 1.45"),
    ],
)
def test_bad_input_is_named(task, options, cause):
    assert cause in task(fails=True, **options)["msg"]


@pytest.mark.versions
def test_containers_of_the_python_module_are_adopted(lab):
    options = {option: first for option, first, *_ in OPTIONS}
    for clash in ("network_mode", "links", "mounts", "device_requests", "entrypoint", "cgroup_parent", "mac_address"):
        del options[clash]
    options |= {"name": NAME, "image": "localhost/dk-rich", "restart_policy": "on-failure", "oom_score_adj": 500}
    options |= {"networks": [{"name": "dk-cnet1", "aliases": ["db"]}], "mounts": [{"target": "/m", "type": "tmpfs"}]}
    options |= {"ulimits": ["nofile:1000"], "pid_mode": "", "ipc_mode": "private"}
    tasks = [
        {PEER: options},
        {"gopack.core.docker_container": {**options, "comparisons": {"*": "strict"}}, "diff": True},
        {PEER: options, "vars": {"ansible_python_interpreter": lab.binary}},
        {"assert": {"that": "ansible_facts.docker_container.State.Running"}},
    ]
    run = lab.play(tasks, interpreter="python")
    assert run.outcomes == ["changed", "ok", "ok", "ok"], run[1].get("diff")
    assert inspect(lab)["State"]["StartedAt"] == run[0]["container"]["State"]["StartedAt"]
