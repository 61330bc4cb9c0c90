"""The systemd_unit module against the lab's systemd and Quadlet."""

import functools
import itertools
import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.lab import outcome
from harness.podman import PODMAN5
from harness.tools import ROOT
from harness.units import FOLDER, INSTALL, SLEEPS, Units

pytestmark = pytest.mark.engines

OTHER = SLEEPS.replace("1d", "2d")
FAILS = "[Service]\nType=oneshot\nExecStart=/bin/false\n"


@pytest.fixture
def u(lab):
    units = Units(lab)
    units.deploy = functools.partial(units.task, "systemd_unit")
    yield units
    units.remove()


def dropin(name, setting):
    return {"name": name, "content": f"[Service]\n{setting}\n"}


def test_life_cycle_loses_nothing(lab, u):
    def task(**args):
        return {"gopack.core.systemd_unit": {"name": u.name, "state": "started", **args}, "ignore_errors": True}

    good = task(content=SLEEPS + INSTALL, enabled=True)
    bad = task(content="[Service]\nExecStart=/bin/false\n", settle_time=5)
    run = lab.play([{**good, "check_mode": True, "diff": True}, good, good, bad, good])
    assert run.outcomes == ["changed", "changed", "ok", "failed", "ok"], run.output
    assert (run[0]["diff"][0]["before"], run[0]["diff"][0]["after"]) == ("", SLEEPS + INSTALL)
    assert lab.run(f"cat {u.path}").stdout == SLEEPS + INSTALL
    assert (u.show("ActiveState"), u.show("UnitFileState")) == ("active", "enabled")

    pid = u.show("MainPID")
    assert [outcome(u.deploy(state="absent", check=check)) for check in (True, False, False)] == ["changed"] * 2 + [
        "ok"
    ]
    assert u.files() == [] and not lab.succeeds(f"test -e /proc/{pid}")


@pytest.mark.versions
def test_content_is_written_as_given_and_ignored_keys_warn(lab, u):
    text = (
        "# é\r\n[Service]\r\nExecStart=/bin/sleep \\\r\n 1d\r\nEnvironment=A=1\nEnvironment=B=%%\nUsr=x\n[X-Fleet]\nA=b"
    )
    result = u.deploy(content=text, dropins=[dropin("10-a", "Nise=1")])
    assert lab.run(f"cat {u.path}").stdout == text
    assert [warning.split()[0] for warning in result["warnings"]] == [f"{u.path}:7:", f"{u.path}.d/10-a.conf:2:"]
    assert (u.show("ActiveState"), lab.sh(f"stat -c %a {u.path}")) == ("inactive", "644")


def test_a_change_restarts_only_what_runs(lab, u):
    u.deploy(content=SLEEPS)
    assert outcome(u.deploy(content=OTHER)) == "changed" and u.show("ActiveState") == "inactive"
    lab.sh(f"systemctl start {u.name}")
    pid = u.show("MainPID")
    assert outcome(u.deploy(content=OTHER)) == "ok" and u.show("MainPID") == pid
    assert outcome(u.deploy(content=SLEEPS)) == "changed"
    assert lab.sh(f"ps -o args= {u.show('MainPID')}") == "/bin/sleep 1d"


def test_only_our_own_files_are_removed(lab, u):
    u.write(SLEEPS)
    u.write("[Service]\nNice=3\n", ".service.d/theirs.conf")
    lab.sh(f"systemctl start {u.name}")
    both = [dropin("a.conf", "Environment=A=1"), dropin("b", "Environment=B=2")]
    assert [outcome(u.deploy(dropins=listed)) for listed in (both, both, both[1:])] == ["changed", "ok", "changed"]
    assert "B=2" in lab.sh(f"cat /proc/{u.show('MainPID')}/environ") and u.show("Environment") == "B=2"
    assert [outcome(u.deploy(state="absent")) for _ in "12"] == ["changed", "ok"]
    assert lab.sh(f"ls -A {u.path}.d") == "theirs.conf"
    assert (u.show("ActiveState"), u.show("FragmentPath")) == ("active", u.path)


@pytest.mark.long
def test_dropins_go_when_the_task_drops_them(u):
    u.deploy(content=SLEEPS, dropins=[dropin("a", "Nice=3")])
    assert outcome(u.deploy(content=SLEEPS)) == "changed"
    assert f"{u.path}.d" not in u.files()


def test_links_follow_the_install_section(u):
    u.deploy(content=SLEEPS + INSTALL, enabled=True)
    u.deploy(content=f"{SLEEPS}[Install]\nWantedBy=graphical.target\n")
    assert [path for path in u.files() if ".wants" in path] == [f"{FOLDER}/graphical.target.wants/{u.name}.service"]


@pytest.mark.parametrize(("text", "reason"), [("[Service]\nUser=core\n", "no ExecStart"), ("[Service\n", "section")])
@pytest.mark.versions
def test_content_that_does_not_load_disturbs_nothing(lab, u, text, reason):
    u.deploy(content=SLEEPS + INSTALL, state="started", enabled=True, settle_time=0)
    pid = u.show("MainPID")
    result = u.deploy(content=text)
    assert outcome(result) == "failed" and reason in result["msg"] and not result["changed"]
    assert lab.run(f"cat {u.path}").stdout == SLEEPS + INSTALL
    assert (u.show("MainPID"), u.show("UnitFileState")) == (pid, "enabled")


def test_a_new_unit_that_fails_leaves_nothing(u):
    result = u.deploy(content=FAILS + INSTALL, dropins=[dropin("a", "Nice=3")], state="started", enabled=True)
    assert result["exit_status"] == 1
    assert (u.files(), u.show("LoadState"), u.show("ActiveState")) == ([], "not-found", "inactive")


def test_a_new_unit_that_is_slow_to_go_down_is_waited_for(u):
    text = "[Service]\nExecStart=/bin/false\nExecStopPost=/bin/sleep 1\n"
    assert outcome(u.deploy(content=text, state="started", settle_time=30)) == "failed"
    assert (u.files(), u.show("ActiveState")) == ([], "inactive")


def test_a_restart_that_is_refused_leaves_the_process(u):
    u.deploy(content=SLEEPS, state="started", settle_time=0)
    pid = u.show("MainPID")
    assert "not found" in u.deploy(content=f"[Unit]\nRequires={u.name}-none.service\n{SLEEPS}")["msg"]
    assert u.show("MainPID") == pid


@pytest.mark.versions
def test_a_tmpfs_keeps_its_files_and_a_busy_mount_stays(lab, u):
    where = "/run/" + u.name.replace("-", "")
    mount = functools.partial(u.deploy, name=f"run-{where[5:]}.mount", state="started", settle_time=0)
    text = f"[Mount]\nWhat=tmpfs\nWhere={where}\nType=tmpfs\nOptions=size="
    try:
        mount(content=f"{text}1m")
        lab.sh(f"touch {where}/mine")
        assert [outcome(mount(content=text + size)) for size in ("2m", "2m", "no")] == ["changed", "ok", "failed"]
        busy = mount(state="absent", under=f"env -C {where}")
        assert "target is busy" in busy["msg"] and not busy["changed"]
        assert lab.sh(f"findmnt -no SIZE {where}; ls {where}").split() == ["2M", "mine"]
    finally:
        mount(state="absent")
        lab.sh(f"rmdir {where}")


def test_a_template_restarts_its_instances_and_a_timer_runs(lab, u):
    u.deploy("@.service", content=SLEEPS)
    lab.sh(f"systemctl start {u.name}@a")
    assert outcome(u.deploy("@.service", content=OTHER)) == "changed"
    assert lab.sh(f"ps -o args= {u.show('MainPID', '@a')}") == "/bin/sleep 2d"
    timer = f"[Timer]\nOnCalendar=2099-01-01\nUnit={u.name}@b.service\n"
    assert [outcome(u.deploy(".timer", content=timer, state="started")) for _ in "12"] == ["changed", "ok"]
    assert u.show("SubState", ".timer") == "waiting"
    u.deploy("@.service", state="absent")
    assert u.show("ActiveState", "@a") == "inactive"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"suffix": "/../x.service"}, "slash"),
        ({"suffix": " $(x)"}, "no unit name"),
        ({"dropins": [dropin("../a", "")]}, "slash"),
        ({"dropins": [dropin("a", ""), dropin("a.conf", "")]}, "twice"),
        ({"content": " \n"}, "empty"),
        ({"content": "[\0S\0"}, "UTF-8"),
        ({"content": None}, "nothing is asked"),
        ({"user": "core"}, "become: true"),
    ],
)
def test_bad_input(u, args, words):
    assert words in u.deploy(**{"content": SLEEPS, **args})["msg"]
    assert u.files() == []


def test_a_mask_is_not_replaced(lab, u):
    lab.sh(f"ln -s /dev/null {u.path}")
    assert "masked" in u.deploy(content=SLEEPS)["msg"]
    assert lab.sh(f"readlink {u.path}") == "/dev/null"


@pytest.mark.parametrize("where", [{"scope": "global"}, {"env": {"SYSTEMD_OFFLINE": 1}}], ids=["global", "offline"])
@pytest.mark.versions
def test_with_no_manager(u, where):
    text = f"{SLEEPS}[Install]\nWantedBy=default.target\n"
    assert [outcome(u.deploy(content=text, enabled=True, **where)) for _ in "12"] == ["changed", "ok"]
    assert any("default.target.wants" in path for path in u.files())
    assert "no ExecStart" in u.deploy(content="[Service]\nUser=core\n", **where)["msg"]
    assert outcome(u.deploy(content=text, enabled=True, **where)) == "ok"
    assert outcome(u.deploy(state="absent", **where)) == "changed" and u.files() == []


@pytest.mark.parametrize(("then", "runs"), [(OTHER, "2d"), (FAILS, "1d")], ids=["goes-on", "falls-back"])
def test_the_run_after_a_kill(lab, u, then, runs):
    u.deploy(content=SLEEPS, state="started", settle_time=0)
    request = json.dumps({"_ansible_module_name": "systemd_unit", "name": u.name, "content": OTHER, "settle_time": 600})
    lab.sh(
        f"echo {shlex.quote(request)} | {lab.binary} --task & "
        f"while kill -0 $! && ! grep -q 2d {u.path}; do sleep 0.01; done; kill -KILL $!; wait"
    )
    assert outcome(u.deploy(content=then)) == ("changed" if then == OTHER else "failed")
    assert lab.sh(f"ps -o args= {u.show('MainPID')}") == f"/bin/sleep {runs}"
    assert outcome(u.deploy(state="absent")) == "changed" and u.files() == []


def test_plays_at_once_take_turns(u):
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda _: u.deploy(content=SLEEPS, state="started"), range(3))
    assert sorted(map(outcome, results)) == ["changed", "ok", "ok"]


@pytest.mark.versions
def test_quadlet(lab, u):
    lab.need_podman5()
    text = f"[Container]\nImage=localhost/bb\nExec=sleep 1d\nNetwork=none\nStopTimeout=0\n{INSTALL}"
    task = functools.partial(u.deploy, ".container", state="started", enabled=True)
    running = f"{PODMAN5} ps -q --filter name=systemd-{u.name}"
    assert [outcome(task(content=text)) for _ in "12"] == ["changed", "ok"]
    assert f"/etc/containers/systemd/{u.name}.container" in u.files()
    container = lab.sh(running)
    assert container
    assert outcome(u.task("systemd", state="started", enabled=True)) == "ok"
    assert "generated" in u.task("systemd", enabled=False)["warnings"][0]
    assert "[Install]" in task(content=text, enabled=False)["msg"]
    assert "Imag" in task(content=text.replace("Image", "Imag"))["msg"]
    assert lab.sh(running) == container and outcome(task(content=text)) == "ok"
    assert outcome(task(content=text.replace("Network", f"ServiceName={u.name}-new\nNetwork"))) == "changed"
    assert u.show("ActiveState", "-new") == "active" and u.show("ActiveState") != "active"
    assert [outcome(task(state="absent")) for _ in "12"] == ["changed", "ok"]
    assert (u.files(), lab.sh(running)) == ([], "")


def with_generator(lab, u, script):
    """A wrapping command under which the module, but not systemd, finds this script as Quadlet's generator."""
    folder, generators = f"/usr/local/lib/{u.name}", "/run/systemd/system-generators"
    lab.put(f"{folder}/podman-system-generator", f"#!/bin/sh\n{script}\n", mode="755")
    return f"""unshare -m sh -c 'mkdir -p {generators} && mount --bind {folder} {generators} && exec "$@"' sh"""


@pytest.mark.versions
def test_quadlet_dropins_need_podman_5(lab, u):
    lab.need_podman5()
    task = functools.partial(u.deploy, ".container", content="[Container]\nImage=localhost/bb\n")
    dropins = [{"name": "env", "content": "[Container]\nEnvironment=FROM=dropin\n"}]
    for script in ("echo 4.9.3", "echo 'flag provided but not defined: -version' >&2; exit 2"):
        podman4 = with_generator(lab, u, script)
        for check in (True, False):
            assert "need Podman 5 or later" in task(dropins=dropins, under=podman4, check=check)["msg"]
    assert u.files() == [f"/usr/local/lib/{u.name}"]
    assert outcome(task(dropins=dropins)) == "changed" and "FROM=dropin" in u.show("ExecStart")
    assert outcome(task(dropins=dropins, state="absent", under=podman4)) == "changed"
    assert outcome(task(dropins=[], under=podman4)) == "changed"


@pytest.mark.versions
def test_of_two_bad_quadlets_the_reason_is_ours(lab, u):
    lab.need_podman5()
    lab.put(f"/etc/containers/systemd/a-{u.name}.container", "[Container]\nImage=localhost/bb\nTheirs=1\n")
    message = u.deploy(".container", content="[Container]\nImage=localhost/bb\nOurs=1\n")["msg"]
    assert "unsupported key 'Ours'" in message and "Theirs" not in message


def test_a_quadlet_that_dies_shows_its_output(lab, u):
    lab.need_podman5()
    text = "[Container]\nImage=localhost/bb\nExec=sh -c 'echo bad config; exit 3'\nNetwork=none\nLogDriver=passthrough"
    assert "bad config" in u.deploy(".container", content=text, state="started", settle_time=30)["journal"]
    assert (u.files(), u.show("ActiveState")) == ([], "inactive")


def test_the_oneshot_example(lab):
    try:
        run = lab.playbook(ROOT / "examples/oneshot.yml", "--limit=root")
        assert run.outcomes == ["changed", "changed", "failed", "ok"]
        assert "ExecStart 2 of 7: /bin/sleep 777" in run["Show why it failed"]["msg"][0]
        assert len(lab.sh("ls /run/oneshot-example").split()) == 7
        assert lab.sh("systemctl is-active example-provision") == "active"
    finally:
        for name in ("example-provision", "example-workspace"):
            lab.module("systemd_unit", {"name": name, "state": "absent"})


def test_what_went_down_with_a_failed_unit_comes_back(lab, u):
    u.deploy(content=SLEEPS)
    u.write(f"[Unit]\nRequires={u.name}.service\nAfter={u.name}.service\n{SLEEPS}", "-app.service")
    lab.sh(f"systemctl start {u.name}-app")
    assert outcome(u.deploy(content=FAILS, settle_time=0)) == "failed"
    assert (u.show("ActiveState"), u.show("ActiveState", "-app")) == ("active", "active")


@pytest.mark.versions
def test_a_socket_changes_while_its_service_runs(lab, u):
    text = f"[Socket]\nRemoveOnStop=yes\nListenStream=/run/{u.name}"
    u.write(SLEEPS)
    u.deploy(".socket", content=text, state="started", settle_time=0)
    u.write(f"[Unit]\nRequires={u.name}.service\nAfter={u.name}.service\n{SLEEPS}", "-app.service")
    lab.sh(f"systemctl start {u.name}-app")
    assert outcome(u.deploy(".socket", content=f"{text}.new", settle_time=0)) == "changed"
    assert lab.succeeds(f"test -S /run/{u.name}.new")
    assert (u.show("ActiveState"), u.show("ActiveState", "-app")) == ("active", "active")


@pytest.mark.long
def test_absent_finishes_a_removal_by_hand(lab, u):
    u.deploy(content=SLEEPS + INSTALL, state="started", enabled=True, settle_time=0)
    lab.sh(f"rm {u.path}")
    assert [outcome(u.deploy(state="absent")) for _ in "12"] == ["changed", "ok"]
    assert (u.files(), u.show("ActiveState")) == ([], "inactive")


@pytest.mark.long
@pytest.mark.parametrize("call", ["renameat", "unlinkat"])
def test_a_kill_at_each_file_operation(lab, u, call):
    old = {"content": SLEEPS + INSTALL, "dropins": [dropin("a", "Nice=1")], "state": "started", "enabled": True}
    new = {"content": f"{OTHER}[Install]\nWantedBy=graphical.target\n", "dropins": [dropin("b", "Nice=2")]}
    kills = 0
    for count, task in itertools.product(range(1, 6), (new, {"state": "absent"})):
        assert not u.deploy(**old, settle_time=0)["failed"]
        request = json.dumps({"_ansible_module_name": "systemd_unit", "name": u.name, "settle_time": 0, **task})
        kill = f"strace -f -o /dev/null -e inject={call}:signal=KILL:when={count}"
        kills += not lab.run(f"{kill} {lab.binary} --task", stdin=request).stdout
        assert not u.deploy(**task, settle_time=0)["failed"]
        assert outcome(u.deploy(**task)) == "ok"
        if task is new:
            assert lab.sh(f"ps -o ni=,args= {u.show('MainPID')}").split() == ["2", "/bin/sleep", "2d"]
            assert lab.sh(f"ls -A {u.path}.d") == "b.conf" and u.show("WantedBy") == "graphical.target"
            assert len(u.files()) == 4, "the file, its drop-in folder, its link and its note"
        else:
            assert (u.files(), u.show("ActiveState")) == ([], "inactive")
    assert kills >= 2
