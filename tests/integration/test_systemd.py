"""The systemd, service and service_facts modules against the lab's systemd."""

import functools
import itertools

import pytest
from harness.lab import outcome
from harness.units import FOLDER, INSTALL, SLEEPS, Units

DIES = '[Service]\nExecStart=/bin/sh -c "echo bad config; exit 3"\n'
ONESHOT = "[Service]\nType=oneshot\n"
HANGS = f"{ONESHOT}ExecStart=/bin/true\nExecStart=/bin/sleep 777\nExecStart=/bin/true\n[X-Fleet]\nGlobal=true\n"


@pytest.fixture
def u(lab):
    units = Units(lab)
    units.systemd = functools.partial(units.task, "systemd")
    yield units
    units.remove()


def test_the_plain_job(lab, u):
    u.write(SLEEPS + INSTALL)
    task = {"gopack.core.systemd": {"name": u.name, "state": "started", "enabled": True}}
    alias = {"gopack.core.systemd_service": task["gopack.core.systemd"]}
    run = lab.play([{**task, "check_mode": True, "diff": True}, task, alias])
    assert run.outcomes == ["changed", "changed", "ok"]
    assert run[0]["diff"]["after"] == {"enabled": True, "state": "started"}
    assert [run[1][key]["ActiveState"] for key in ("status", "status_after")] == ["inactive", "active"]
    assert (u.show("ActiveState"), u.show("UnitFileState")) == ("active", "enabled")


@pytest.mark.versions
def test_status_is_what_systemctl_shows(lab, u):
    u.write(f'{SLEEPS}Environment=A=1 "B=x y"\nSuccessExitStatus=3 SIGUSR1\nTimeoutSec=61.5\nMemoryMax=1G\n{INSTALL}')
    u.write("[Service]\nCPUAffinity=0\nIPAddressAllow=10.0.0.0/8 ::1\nBindPaths=/usr -/opt:/mnt", ".service.d/a.conf")
    u.write("[Service]\nStateDirectoryQuota=1M\nCacheDirectoryQuota=30%", ".service.d/since-258.conf")
    u.write(f"[Service]\nRuntimeDirectory={u.name}:{u.name}-link", ".service.d/b.conf")
    u.write("[Timer]\nOnCalendar=2099-01-01\nOnBootSec=5000d\n", ".timer")
    u.write(f"[Socket]\nListenStream=/run/{u.name}\nRemoveOnStop=yes\nService=ssh.service\n", "-s.socket")
    # A reload clears the times in ExecStart, and another test's must not do so between the two readings.
    lab.sh(f"systemctl start {u.name} {u.name}.timer; systemctl daemon-reload")
    for suffix in (".service", ".timer", "-s.socket"):
        shown = dict(line.split("=", 1) for line in lab.sh(f"systemctl show {u.name}{suffix}").splitlines())
        status = u.systemd(suffix)["status"]
        assert status.keys() ^ shown.keys() == set()
        moving = ("CPUUsageNSec", "NeedDaemonReload", "Memory", "TasksCurrent")
        for key in shown:
            assert key.startswith(moving) or sorted(status[key].split()) == sorted(shown[key].split()), key


def test_no_change_is_one_connection_one_call_and_no_program(lab, u):
    u.write(SLEEPS + INSTALL)
    lab.sh(f"systemctl enable --now {u.name}")
    log = f"/usr/local/lib/{u.name}.trace"
    result = u.systemd(state="started", enabled=True, under=f"strace -f -s300 -o {log} -e execve,connect,write")
    trace = lab.sh(f"cat {log}")
    assert outcome(result) == "ok"
    assert [trace.count(call) for call in ("execve(", "connect(", '"l\\1')] == [1, 1, 1]
    assert "/run/systemd/private" in trace


@pytest.mark.parametrize("more", ["", "Type=oneshot", "Type=notify", "Restart=always", "Restart=always\nRestartSec=0"])
def test_a_unit_that_dies_fails_with_its_output(u, more):
    u.write(DIES + more)
    result = u.systemd(state="started", settle_time=30)
    assert outcome(result) == "failed"
    assert "bad config" in result["journal"] and "\n  bad config" in result["msg"]
    assert (result["result"], result["exit_status"]) == ("exit-code", 3)


@pytest.mark.parametrize("scope", ["system", "user"])
def test_the_output_of_a_child_that_has_gone_is_shown(lab, u, scope):
    text = f'{ONESHOT}ExecStart=/bin/sh -c "/bin/echo bad config; exit 3"\n'
    if scope == "user":
        lab.put(f"/home/core/.config/systemd/user/{u.name}.service", text, user="core")
    else:
        u.write(f"{text}User=core")
    # Several times, since journald knows the unit only if it still finds the process.
    for _ in range(4):
        result = u.systemd(state="started", scope=scope, user="core" if scope == "user" else "root")
        assert result["journal"].count("bad config") == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{SLEEPS}ExecStartPost=/bin/false", "ExecStartPost 1 of 1: /bin/false exited"),
        (f"{ONESHOT}SuccessExitStatus=1\nExecStart=/bin/false\nExecStart=/bin/ls /nowhere", "ExecStart 2 of 2"),
        (f"{SLEEPS}User=nonesuch", "Failed at step USER"),
        (f"[Unit]\nAssertPathExists=!/etc\n{SLEEPS}", "AssertPathExists=!/etc does not hold"),
    ],
    ids=["post", "allowed-status", "user", "assert"],
)
@pytest.mark.versions
def test_a_failure_names_its_cause(u, text, words):
    u.write(text)
    assert words in u.systemd(state="started")["msg"]


@pytest.mark.versions
def test_a_start_does_not_wait_for_systemds_next_try(u):
    u.write(f"{DIES}Restart=always\nRestartSec=1h")
    for _ in "12":
        result = u.systemd(state="started", settle_time=30, timeout=30)
        assert "restart loop" in result["msg"] and result["journal"].count("bad config") == 1


@pytest.mark.versions
def test_the_journal_is_of_this_run_only(lab, u):
    u.write(f'{ONESHOT}ExecStart=/bin/sh -c "echo first; exit 1"')
    assert "first" in u.systemd(state="started")["journal"]
    u.write(f'{ONESHOT}ExecStart=/bin/true\nExecStart=/bin/sh -c "echo second; kill -KILL $$$$"')
    result = u.systemd(state="started", daemon_reload=True)
    assert "second" in result["journal"] and "first" not in result["msg"]
    assert "killed by SIGKILL" in result["msg"] and result["exit_status"] == -9


def test_settling_is_off_under_the_builtins_name(u):
    u.write('[Service]\nExecStart=/bin/sh -c "sleep 0.1; exit 3"')
    assert outcome(u.task("ansible.builtin.systemd", state="restarted")) == "changed"


def test_a_service_that_just_exits_is_not_running(u):
    u.write("[Service]\nExecStart=/bin/true")
    assert "Type=oneshot" in u.systemd(state="started", settle_time=30)["msg"]


@pytest.mark.parametrize(
    "text",
    [
        f"{ONESHOT}ExecStart=/bin/true",
        f"[Unit]\nConditionPathExists=/nowhere\n{SLEEPS}",
        f"{SLEEPS}ExecCondition=false",
    ],
    ids=["oneshot", "condition", "exec-condition"],
)
def test_finishing_well_or_being_skipped_is_no_failure(u, text):
    u.write(text)
    result = u.systemd(state="started")
    assert not result["failed"], result["msg"]
    assert result["status_after"]["ActiveState"] == "inactive"


def test_waits_for_a_unit_that_is_activating(u):
    u.write(f"{ONESHOT}RemainAfterExit=yes\nExecStart=/bin/sleep 3")
    assert outcome(u.systemd(state="started", no_block=True)) == "changed"
    assert outcome(u.systemd(state="started")) == "ok"
    assert u.show("ActiveState") == "active"


@pytest.mark.versions
def test_a_hang_names_its_step_or_the_job_ahead(lab, u):
    u.write(HANGS)
    u.write(f"[Unit]\nRequires={u.name}.service\nAfter={u.name}.service\n{SLEEPS}", "-next.service")
    lab.sh(f"systemctl start --no-block {u.name}")
    lab.sh(f"until ps -o args= $(systemctl show -P MainPID {u.name}) | grep -q 777; do sleep 0.05; done")
    assert "ExecStart 2 of 3: /bin/sleep 777" in u.systemd(state="started", timeout=0.5)["msg"]
    # The reload makes systemd forget which step is running.
    message = u.systemd("-next", state="started", timeout=0.5, daemon_reload=True)["msg"]
    assert f"behind the start job of {u.name}.service" in message and "ExecStart 2 of 3: /bin/sleep 777" in message


def test_a_failed_dependency_is_named(u):
    u.write(DIES + "Type=oneshot", "-c.service")
    for own, needed in (("-a", "-b"), ("-b", "-c")):
        u.write(
            f"[Unit]\nRequires={u.name}{needed}.service\nAfter={u.name}{needed}.service\n{SLEEPS}", f"{own}.service"
        )
    result = u.systemd("-a", state="started")
    assert f"dependency {u.name}-c.service" in result["msg"] and "bad config" in result["journal"]


def test_a_dependency_that_takes_the_unit_down_is_named(u):
    waits = f"until systemctl -q is-active {u.name}; do sleep 0.05; done"
    u.write(DIES.replace("echo", f"{waits}; echo"), "-b.service")
    u.write(f"[Unit]\nBindsTo={u.name}-b.service\nAfter={u.name}-b.service\n{SLEEPS}")
    result = u.systemd(state="started", settle_time=30)
    assert result["failed_unit"] == f"{u.name}-b.service" and "bad config" in result["journal"]


def test_a_failed_reload_is_explained(u):
    u.write(f'{SLEEPS}ExecReload=/bin/sh -c "echo no reload; exit 4"')
    assert outcome(u.systemd(state="reloaded")) == "changed"
    result = u.systemd(state="reloaded")
    assert (result["exit_status"], u.show("ActiveState")) == (4, "active")
    assert "no reload" in result["journal"]


def test_a_static_unit_settles(u):
    u.write(SLEEPS)
    assert [outcome(u.systemd(enabled=wanted)) for wanted in (False, False, True)] == ["ok"] * 3


@pytest.mark.versions
def test_templates(u):
    u.write(SLEEPS + INSTALL, "@.service")
    u.write(f"{SLEEPS}{INSTALL}DefaultInstance=one", "-d@.service")
    assert "name an instance" in u.systemd("@", state="started")["msg"]
    assert "name an instance" in u.systemd("@", enabled=True)["msg"]
    assert [outcome(u.systemd("-d@", enabled=True)) for _ in "12"] == ["changed", "ok"]
    assert f"{FOLDER}/multi-user.target.wants/{u.name}-d@one.service" in u.files()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"name": "sd-*", "state": "stopped"}, "glob"),
        ({"name": "", "state": "started"}, "empty"),
        ({"name": "-sd $(x)\né", "state": "started"}, "Could not find the requested service"),
        ({"name": "sd-none", "enabled": True}, "Could not find the requested service"),
        ({"state": "started"}, "name"),
        ({"name": "sd-none", "state": "started", "masked": True}, "masked"),
        ({"name": "sd-none", "state": "started", "scope": "global"}, "no manager"),
        ({"name": "sd-none", "linger": True}, "scope: user"),
        ({"name": "sd-none", "timeout": 0}, "timeout"),
        ({"name": "sd-none", "settle_time": -1}, "settle_time"),
    ],
)
def test_bad_input(lab, args, words):
    result = lab.module("systemd", args)
    assert result["failed"] and not result["changed"] and words in result["msg"]


def test_a_file_that_does_not_load_says_why(u):
    u.write("[Service]\nType=simple")
    assert "no ExecStart" in u.systemd(state="started")["msg"]


def test_without_root_reading_works_and_changing_names_become(u):
    u.write(SLEEPS)
    assert outcome(u.systemd(state="stopped", enabled=False, user="core")) == "ok"
    assert "become: true" in u.systemd(state="started", user="core")["msg"]


def test_without_a_dbus_daemon(u):
    u.write(SLEEPS + INSTALL)
    hidden = """unshare -m sh -c 'mount -t tmpfs none /run/dbus && exec "$@"' sh"""
    assert outcome(u.systemd(state="started", enabled=True, under=hidden, env={"SYSTEMD_OFFLINE": 0})) == "changed"
    assert u.show("ActiveState") == "active"


@pytest.mark.versions
def test_in_a_chroot_only_files_change(lab, u):
    u.write(SLEEPS + INSTALL)
    chroot = """unshare -m sh -c 'mount --rbind / /mnt && mount -t tmpfs none /mnt/run && umount -l /mnt/proc &&"""
    chroot += """ exec chroot /mnt "$@"' sh"""
    results = [u.systemd(state="started", enabled=True, daemon_reload=True, under=chroot) for _ in "12"]
    assert [outcome(result) for result in results] == ["changed", "ok"]
    assert "chroot" in results[0]["warnings"][0]
    assert (lab.sh(f"systemctl is-enabled {u.name}"), u.show("ActiveState")) == ("enabled", "inactive")
    masks = [u.systemd("-new", masked=wanted, under=chroot) for wanted in (True, True, False, False)]
    assert [outcome(result) for result in masks] == ["changed", "ok", "changed", "ok"]


def test_without_systemd(u):
    hidden = """unshare -m sh -c 'mount -t tmpfs none /run/systemd && PATH=/nowhere exec "$@"' sh"""
    assert "no systemd" in u.systemd(state="started", under=hidden)["msg"]
    assert "runs systemd" in u.task("ansible.builtin.service", state="started", under=hidden)["msg"]


def test_global_scope(lab, u):
    lab.put(f"/etc/systemd/user/{u.name}.service", f"{SLEEPS}[Install]\nWantedBy=default.target")
    assert [outcome(u.systemd(scope="global", enabled=True)) for _ in "12"] == ["changed", "ok"]
    assert f"/etc/systemd/user/default.target.wants/{u.name}.service" in u.files()
    own = u.systemd(scope="user", enabled=False, user="core")
    assert outcome(own) == "ok" and "scope: global" in own["warnings"][0]
    assert [outcome(u.systemd(scope="global", enabled=False)) for _ in "12"] == ["changed", "ok"]


@pytest.fixture
def newcomer(lab, u):
    """A user who has never logged in."""
    # A new number too, since logind remembers a user for some seconds after the test that removed it.
    lab.sh(f"useradd -m -u {10_000 + int(u.name[3:], 16) % 50_000} {u.name}")
    yield u.name
    lab.sh(f"loginctl disable-linger {u.name}; systemctl stop user@$(id -u {u.name}); rm -f /etc/sudoers.d/{u.name}")
    lab.sh(f"userdel -fr {u.name}")


def test_user_scope_under_become_with_linger(lab, newcomer):
    def task(module, **args):
        return {f"gopack.core.{module}": {"name": "u", "scope": "user", **args}, "ignore_errors": True}

    refused = lab.module("systemd", {"scope": "user", "linger": True}, under=f"runuser -u {newcomer} --")
    assert "polkit" in refused["msg"] and not refused["changed"]
    lab.put(f"/etc/sudoers.d/{newcomer}", f"{newcomer} ALL=NOPASSWD: /usr/bin/loginctl\n", mode="440")
    install = task("systemd_unit", content=SLEEPS, state="started", linger=True)
    tasks = [
        task("systemd", state="started"),
        {**install, "check_mode": True},
        install,
        task("systemd", state="started", linger=True),
        task("systemd", state="restarted", daemon_reexec=True),
    ]
    run = lab.play(tasks, play={"become": True, "become_user": newcomer})
    assert run.outcomes == ["failed", "changed", "changed", "ok", "changed"], run.output
    assert "linger: true" in run[0]["msg"]
    assert lab.succeeds(f"pgrep -u {newcomer} -x sleep && test -e /var/lib/systemd/linger/{newcomer}")


@pytest.mark.versions
def test_a_user_manager_that_is_starting_is_waited_for(lab, u, newcomer):
    # The manager cannot start until the task has found it missing and has turned to the system bus.
    uid, trace = lab.sh(f"id -u {newcomer}"), f"/usr/local/lib/{u.name}.trace"
    hold = f"[Service]\nExecStartPre=+/bin/sh -c 'until grep -qs system_bus_socket {trace}; do sleep 0.05; done'\n"
    lab.put(f"/run/systemd/system/user@{uid}.service.d/{u.name}.conf", hold)
    lab.sh(f"systemctl daemon-reload; loginctl enable-linger {newcomer}")
    # With a status filter, strace prints a call when it returns, so another thread cannot split its line.
    under = f"strace -u {newcomer} -f -o {trace} -e connect -e status=successful,failed"
    result = lab.module("ansible.builtin.systemd", {"scope": "user", "daemon_reload": True}, under=under)
    assert outcome(result) == "ok", result
    assert "ENOENT" in lab.sh(f"grep -m1 systemd/private {trace}")


@pytest.mark.versions
@pytest.mark.parametrize("env", [{}, {"SYSTEMD_OFFLINE": 1}], ids=["online", "offline"])
def test_a_missing_unit_fails_under_the_builtins_names(lab, u, env):
    requests = [{"state": "stopped"}, {"enabled": False}, {"state": "started"}, {"enabled": True}]
    for module, args, check in itertools.product(("systemd", "systemd_service", "service"), requests, (True, False)):
        result = u.task(f"ansible.builtin.{module}", check=check, env=env, **args)
        assert (result["failed"], result["msg"]) == (True, f"Could not find the requested service {u.name}: host")
    assert [outcome(u.systemd(env=env, **args)) for args in requests[:2]] == ["ok", "ok"]
    assert outcome(u.task("ansible.builtin.systemd", env=env)) == "ok"

    # The builtin masks the unit before it fails, and then the unit exists.
    mask = functools.partial(u.task, "ansible.builtin.systemd", env=env, state="stopped", enabled=False, masked=True)
    assert outcome(mask(check=True)) == "failed" and u.files() == []
    first = mask()
    assert first["changed"] and "Could not find the requested service" in first["msg"]
    assert (lab.sh(f"readlink {u.path}"), outcome(mask())) == ("/dev/null", "ok")


def test_service(lab, u):
    u.write(SLEEPS + INSTALL)
    task = {"ansible.builtin.service": {"name": u.name, "state": "started", "enabled": True, "use": "service"}}
    detected = {"ansible.builtin.service": f"name={u.name} state=started"}
    assert lab.play([task, detected], interpreter="gopack").outcomes == ["changed", "ok"]
    before = u.show("MainPID")
    assert outcome(u.task("ansible.builtin.service", state="restarted", sleep=1)) == "changed"
    assert u.show("MainPID") not in (before, "0")


@pytest.mark.versions
def test_service_facts_agree_with_the_builtin(lab, u):
    for suffix, text in (("-up", SLEEPS + INSTALL), ("-idle", SLEEPS), ("-bad", DIES + "Type=oneshot"), ("@", SLEEPS)):
        u.write(text, f"{suffix}.service")
    lab.run(f"systemctl mask {u.name}-masked; systemctl start {u.name}-up {u.name}-bad {u.name}@one")
    ours = lab.module("ansible.builtin.service_facts")["ansible_facts"]["services"]
    theirs = lab.play([{"ansible.builtin.service_facts": {}}], interpreter="python")[0]["ansible_facts"]["services"]
    # Other tests' services come and go meanwhile.
    steady = [name for name in theirs if name.startswith((u.name, "ssh", "getty", "systemd-journal", "auditd"))]
    assert len(steady) > 10
    assert {name: ours.get(name) for name in steady} == {name: theirs[name] for name in steady}


def test_a_start_that_was_joined_shows_its_earlier_output(lab, u):
    go = f"/usr/local/lib/{u.name}.go"
    u.write(f'{ONESHOT}ExecStart=/bin/sh -c "echo early; until test -e {go}; do sleep 0.1; done; exit 5"')
    lab.sh(f"systemctl start --no-block {u.name}; sleep 0.5; (sleep 1.5; touch {go}) >/dev/null 2>&1 &")
    result = u.systemd(state="started")
    assert "early" in result["journal"] and result["exit_status"] == 5


@pytest.mark.long
@pytest.mark.only_on("bookworm")
def test_an_init_script(lab, u):
    """The other lab's systemd no longer reads init scripts."""
    header = ["Provides: " + u.name, "Required-Start:", "Required-Stop:", "Default-Start: 2 3 4 5", "Default-Stop:"]
    lines = ["#!/bin/sh", "### BEGIN INIT INFO", *(f"# {line}" for line in header), "### END INIT INFO", "exit 0", ""]
    lab.put(f"/etc/init.d/{u.name}", "\n".join(lines), mode="755")
    try:
        lab.sh(f"update-rc.d {u.name} defaults-disabled; systemctl daemon-reload")
        for wanted, state in ((True, "started"), (False, "stopped")):
            assert [outcome(u.systemd(enabled=wanted, state=state)) for _ in "12"] == ["changed", "ok"]
            assert lab.succeeds(f"ls /etc/rc3.d/S*{u.name}") == wanted
    finally:
        lab.sh(f"rm /etc/init.d/{u.name}; update-rc.d {u.name} remove")


@pytest.mark.long
def test_a_manager_that_restarts_or_hangs(lab, u, newcomer):
    lab.put(f"/etc/systemd/user/{u.name}.service", f"{ONESHOT}RemainAfterExit=yes\nExecStart=/bin/sleep 4")
    lab.sh(f"loginctl enable-linger {newcomer}; systemctl start user@$(id -u {newcomer})")
    task = functools.partial(u.systemd, scope="user", state="started", under=f"runuser -u {newcomer} --")
    manager = lab.sh(f"systemctl show -P MainPID user@$(id -u {newcomer})")
    lab.sh(f"(sleep 2; systemctl -M {newcomer}@ --user daemon-reexec) >/dev/null 2>&1 &")
    assert task()["status_after"]["ActiveState"] == "active"
    lab.sh(f"kill -STOP {manager}")
    try:
        assert "did not answer" in task(timeout=1)["msg"]
    finally:
        lab.sh(f"kill -CONT {manager}")
