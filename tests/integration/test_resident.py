"""gopack.core.ssh: one line of configuration, and the process that stays on the host."""

import json
import os
import signal
import subprocess
import time

import pytest
from harness.lab import ADDRESS, KEY, NAME, PEER_PYTHON, SSH_OPTIONS
from harness.lxd import CLIENT
from harness.tools import NEWEST, core_and_pipelining, on_cores

ONE_LINE = {"ANSIBLE_TRANSPORT": "gopack.core.ssh"}
USER, OTHER = "re-user", "re-other"
HOME = f"/home/{USER}"
RESIDENTS = f"pgrep -u {USER},{OTHER} -f -- '--(resident|worker)'"
# A task's shell is a child of the worker, which is a child of the resident process.
WHICH_RESIDENT = "ps -o pid=,args= -p $(ps -o ppid= -p $PPID)"


def remove_users(lab):
    lab.sh(
        f"""for user in {USER} {OTHER} re-third; do pkill -9 -u $user; loginctl terminate-user $user
          for try in 1 2 3 4 5; do userdel -rf $user && break; id $user || break; sleep 1; done; done
        groupdel re-group; rm -rf /etc/sudoers.d/re-* /etc/doas.conf /etc/security/limits.d/re-*""",
        check=False,
    )


@pytest.fixture(scope="module", autouse=True)
def users(lab):
    remove_users(lab)
    lab.sh(f"""set -e
        for user in {USER} {OTHER}; do useradd -m -s /bin/bash $user; echo $user:pw-$user | chpasswd; done
        cp -r /root/.ssh {HOME}/; chown -R {USER}: {HOME}; chmod 700 {HOME} /home/{OTHER}
        printf '%s\\n' 'echo Welcome; printf "no line end"; echo noise >&2' >{HOME}/.bashrc""")
    yield
    remove_users(lab)


@pytest.fixture
def sudoers(lab):
    yield lambda text: lab.put("/etc/sudoers.d/re-user", text + "\n", mode="440")
    lab.sh("rm -f /etc/sudoers.d/re-user")


def play(lab, tasks, variables=None, env=None, **options):
    body = {"vars": {"ansible_user": USER, **(variables or {})}, **options.pop("play", {})}
    return lab.play(tasks, play=body, env={**ONE_LINE, **(env or {})}, **options)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(("core", "pipelining"), core_and_pipelining((NEWEST, True), (NEWEST, False), ("2.14", False)))
def test_a_playbook_runs_with_no_python_and_no_root(lab, tmp_path, core, pipelining):
    lab.sh(f"cd {HOME} && rm -rf .cache .ansible made")
    (tmp_path / "page.j2").write_text("{{ ansible_facts.user_id }}\n")
    (tmp_path / "run.sh").write_text("#!/bin/sh\ntest -t 1 && echo terminal\n")
    tasks = f"""
    - {{name: first, shell: '{WHICH_RESIDENT}'}}
    - {{name: folder, file: {{path: ~/made, state: directory}}}}
    - {{name: page, template: {{src: {tmp_path}/page.j2, dest: ~/made/page, mode: '0640'}}}}
    - {{name: again, template: {{src: {tmp_path}/page.j2, dest: ~/made/page, mode: '0640'}}}}
    - {{name: loop, copy: {{content: '{{{{ item }}}}', dest: '~/made/{{{{ item }}}}'}}, loop: [a, b]}}
    - {{name: environment, shell: 'echo "$WORDS"; umask 0; cd /', environment: {{WORDS: "it's $HOME é"}}}}
    - {{name: clean, shell: 'echo "$WORDS"; umask; pwd'}}
    - {{name: ours, gopack.core.lxd_remote: {{name: none, state: absent}}}}
    - {{name: ours in the background, gopack.core.lxd_remote: {{name: none, state: absent}}, async: 60, poll: 1}}
    - {{name: background, shell: 'id -un', async: 60, poll: 1}}
    - {{name: script, script: {tmp_path}/run.sh}}
    - {{name: raw, raw: 'test -t 1 && echo terminal'}}
    - {{name: fetch, fetch: {{src: ~/made/page, dest: {tmp_path}/fetched, flat: true}}}}
    - {{name: delegated, command: id -un, delegate_to: core, vars: {{ansible_user: core}}}}
    - {{name: not served, ansible.builtin.expect: {{command: id, responses: {{}}}}, ignore_errors: true}}
    - {{name: last, shell: '{WHICH_RESIDENT}'}}
    """
    # sftp does not work through a login shell that prints.
    env = {"ANSIBLE_SSH_TRANSFER_METHOD": "piped"}
    lab.sh(f"mv {HOME}/.bashrc {HOME}/.noise")
    try:
        run = play(lab, tasks, core=core, pipelining=pipelining, play={"gather_facts": True}, env=env)
    finally:
        lab.sh(f"mv {HOME}/.noise {HOME}/.bashrc")
    assert "WARNING" not in run.output
    assert (run["page"]["changed"], run["again"]["changed"]) == (True, False)
    assert lab.sh(f"cd {HOME}/made && stat -c '%U %a' page && cat page a b") == f"{USER} 640\n{USER}\nab"
    assert run["environment"]["stdout"] == "it's $HOME é"
    assert run["clean"]["stdout_lines"] == ["", lab.sh("umask", USER).split()[-1][-4:], HOME]
    assert run["ours"]["config_dir"] == run["ours in the background"]["config_dir"] == f"{HOME}/.config/{CLIENT}"
    assert (run["background"]["stdout"], run["delegated"]["stdout"]) == (USER, "core")
    assert "terminal\r\n" in run["script"]["stdout"] and "terminal\r\n" in run["raw"]["stdout"]
    assert (tmp_path / "fetched").read_text() == f"{USER}\n"
    assert "ansible.builtin.expect" in run["not served"]["msg"] and "no Python" in run["not served"]["msg"]
    assert run["first"]["stdout"].endswith("--resident")
    eventually(lambda: not lab.succeeds(RESIDENTS))
    assert lab.sh(f"ls -A {HOME}/.ansible/tmp") == ""


def test_one_process_serves_the_run_through_noise_and_a_jump_host(lab):
    jump = f"-o ProxyCommand='ssh -i {KEY} {' '.join(SSH_OPTIONS)} -W %h:%p core@{ADDRESS}' -o ControlPath=none"
    tasks = [{"shell": f"{WHICH_RESIDENT}; echo $SSH_CLIENT"}, {"copy": {"content": "x", "dest": "~/jumped"}}] * 2
    run = play(lab, tasks, {"ansible_ssh_extra_args": jump + " -tt"})
    assert run.outcomes == ["changed", "changed", "changed", "ok"]
    assert run[0]["stdout"] == run[2]["stdout"] and f"--resident\n{ADDRESS} " in run[0]["stdout"]


def test_modules_run_under_the_chosen_shell(lab):
    lab.put(f"{HOME}/shell", '#!/bin/sh\nCHOSEN=yes exec /bin/sh "$@"\n', mode="755")
    task = {"shell": "echo $CHOSEN"}
    run = play(lab, [task, {**task, "vars": {"ansible_shell_executable": f"{HOME}/shell"}}])
    assert [result["stdout"] for result in run] == ["", "yes"]


@pytest.mark.parametrize("core", on_cores("2.14", NEWEST))
def test_ad_hoc_with_a_password(lab, core):
    env = {**lab.ansible_env(core, False), **ONE_LINE, "ANSIBLE_HOST_KEY_CHECKING": "False"}
    env["ANSIBLE_SSH_CONTROL_PATH_DIR"] = str(lab.scratch / f"password-{core}")

    def ping(password):
        login = {
            "ansible_user": OTHER,
            "ansible_password": password,
            "ansible_ssh_args": "-oControlMaster=auto -oControlPersist=3",
        }
        return lab.controller(["ansible", "root", "-m", "ping", "-e", json.dumps(login)], env, text=True).stdout

    assert "UNREACHABLE" in ping("wrong")
    assert '"ping": "pong"' in ping(f"pw-{OTHER}")


@pytest.mark.parametrize("pipelining", [True, False])
def test_what_we_do_not_serve_goes_to_the_users_python(lab, tmp_path, pipelining):
    (tmp_path / "whose.py").write_text(
        "#!/usr/bin/python\nimport os, sys\nfrom ansible.module_utils.basic import AnsibleModule\n"
        "module = AnsibleModule({})\nmodule.exit_json(python=sys.executable, has_folder=os.path.isdir(module.tmpdir))\n"
    )
    tasks = [
        {"whose": {}},
        {"whose": {}, "async": 60, "poll": 1},
        {"shell": "cat /proc/$PPID/comm"},
        {"shell": "cat /proc/$PPID/comm", "vars": {"gopack_serve_modules": False}},
    ]
    env = {"ANSIBLE_LIBRARY": str(tmp_path)}
    run = play(lab, tasks, {"ansible_user": "core"}, env, interpreter="python", pipelining=pipelining)
    assert [(result["python"], result["has_folder"]) for result in run[:2]] == [(PEER_PYTHON, True)] * 2
    assert ["python" in result["stdout"] for result in run[2:]] == [False, True]


BECOMES = {
    "sudo": ("ALL=(ALL) NOPASSWD:ALL", {}),
    "sudo with a password": ("ALL=(ALL) ALL", {"ansible_become_password": f"pw-{USER}"}),
    "sudo-rs": ("ALL=(ALL) ALL", {"ansible_become_password": f"pw-{USER}", "ansible_become_exe": "sudo-rs"}),
    "su": ("ALL=(root) /bin/false", {"ansible_become_password": f"pw-{OTHER}", "ansible_become_method": "su"}),
    "doas": ("ALL=(root) /bin/false", {"ansible_become_method": "community.general.doas"}),
}
# The sudo plugin of an older core does not know the password prompt of sudo-rs.
MARKS = {"sudo-rs": [pytest.mark.only_on("forky"), pytest.mark.newest_core]}


@pytest.mark.versions
@pytest.mark.parametrize("way", [pytest.param(way, marks=MARKS.get(way, [])) for way in BECOMES])
def test_become_from_one_unprivileged_user_to_another(lab, sudoers, tmp_path, way):
    rule, variables = BECOMES[way]
    sudoers(f"{USER} {rule}")
    lab.put("/etc/doas.conf", f"permit nopass {USER}\n")
    lab.sh(f"rm -f /home/{OTHER}/given")
    (tmp_path / "run.sh").write_text("#!/bin/sh\nid -un\n")
    tasks = [
        {"shell": WHICH_RESIDENT},
        {"copy": {"content": "x", "dest": "~/given", "validate": "sh -c '! getfacl -s $0 | grep .' %s"}},
        {"gopack.core.lxd_remote": {"name": "none", "state": "absent"}},
        {"shell": WHICH_RESIDENT},
    ]
    run = play(lab, tasks, variables, play={"become": True, "become_user": OTHER}, pipelining=False)
    assert run[0]["stdout"] == run[3]["stdout"] and f"/home/{OTHER}/.cache" in run[0]["stdout"]
    assert lab.sh(f"stat -c %U /home/{OTHER}/given") == OTHER
    assert run[2]["config_dir"].startswith(f"/home/{OTHER}/")


def test_a_wrong_or_missing_become_password(lab, sudoers):
    sudoers(f"{USER} ALL=(ALL) ALL")
    task = {"command": "id -un", "become": True, "ignore_errors": True}
    passwords = [f"pw-{USER}", "wrong", None]
    run = play(lab, [{**task, "vars": {"ansible_become_password": password}} for password in passwords])
    assert run[0]["stdout"] == "root"
    assert "Incorrect sudo password" in run[1]["msg"] and "Missing sudo password" in run[2]["msg"]


def test_later_tasks_see_groups_limits_and_sudoers_as_with_plain_ssh(lab, sudoers):
    sudoers(f"{USER} ALL=(ALL) NOPASSWD:ALL")
    as_third = {"become": True, "become_user": "re-third"}
    look = {"shell": "id -Gn; ulimit -Sn", **as_third}
    as_root = [
        {"user": {"name": "re-third"}},
        {"group": {"name": "re-group"}},
        {"user": {"name": "re-third", "groups": ["re-group"]}},
        {"copy": {"content": "re-third soft nofile 777\n", "dest": "/etc/security/limits.d/re-third.conf"}},
        {"user": {"name": "re-third", "state": "absent", "remove": True}},
        {"shell": ": >/etc/sudoers.d/re-user"},
    ]
    make, group, join, limit, remove, revoke = ({**task, "become": True} for task in as_root)
    denied = {"ping": {}, "become": True, "ignore_errors": True}
    run = play(lab, [make, group, look, join, look, limit, look, remove, revoke, denied])
    assert [run[step]["stdout_lines"][0] for step in (2, 4)] == ["re-third", "re-third re-group"]
    assert run[4]["stdout_lines"][1] != run[6]["stdout_lines"][1] == "777"
    assert not lab.succeeds("id re-third")
    assert run[9]["failed"]


def test_a_raw_command_can_remove_the_user_of_the_task_before(lab):
    lab.sh("useradd re-third")
    play(
        lab,
        [{"ping": {}, "become": True, "become_user": "re-third"}, {"raw": "userdel re-third"}],
        {"ansible_user": "root"},
    )
    assert not lab.succeeds("id re-third")


def test_where_it_cannot_serve_the_task_takes_plain_ssh(lab, sudoers):
    sudoers("Defaults:core requiretty")
    task = {"shell": "cat /proc/$PPID/comm"}
    tasks = [{**task, "become": True}, {**task, "vars": {"gopack_cache_dir": "/proc/none"}}]
    run = play(lab, tasks, {"ansible_user": "core"}, interpreter="python", pipelining=False, args=["-vvv"])
    assert all("python" in result["stdout"] for result in run)
    assert "plain connection, because sudo did not let us in without a terminal" in run.output
    assert "plain connection, because found no place to keep the gopack binary" in run.output


@pytest.fixture
def busybox_host(lab):
    """Nothing is cached, and the commands of a task with these variables find only the programs in ~/tools."""
    lab.sh(f"""cd {HOME}; rm -rf .cache tools; install -d -o {USER} .cache tools
        for name in uname id ls cat wc mkdir chmod rm sleep; do ln -s /usr/bin/busybox tools/$name; done""")
    lab.put(f"{HOME}/tools/shell", f'#!/bin/sh\nPATH={HOME}/tools exec /bin/sh "$@"\n', mode="755")
    yield {"ansible_shell_executable": f"{HOME}/tools/shell"}
    lab.sh(f"umount -l {HOME}/.cache; rm -rf {HOME}/.cache {HOME}/tools /var/tmp/gopack-$(id -u {USER})")


def give_gzip(lab, then=""):
    lab.put(
        f"{HOME}/tools/gzip", f'#!/bin/sh\necho >>{HOME}/.cache/ran\n/usr/bin/busybox gzip "$@"{then}\n', mode="755"
    )


@pytest.mark.parametrize("has_gzip", [True, False])
def test_the_binary_travels_compressed_if_the_host_can_unpack_it(lab, busybox_host, has_gzip):
    if has_gzip:
        give_gzip(lab)
    run = play(lab, [{"stat": {"path": "/proc/self/exe"}}], busybox_host)
    assert run[0]["stat"]["lnk_target"].startswith(f"{HOME}/.cache/gopack/")
    assert lab.succeeds(f"test -e {HOME}/.cache/ran") == has_gzip


def test_a_compressed_upload_passes_over_a_full_disk(lab, busybox_host):
    give_gzip(lab)
    lab.sh(f"mount -t tmpfs -o size=1m,uid=$(id -u {USER}),mode=700 tmpfs {HOME}/.cache")
    run = play(lab, [{"stat": {"path": "/proc/self/exe"}}], busybox_host)
    assert run[0]["stat"]["lnk_target"].startswith("/var/tmp/gopack-")
    assert lab.sh(f"ls {HOME}/.cache/gopack") == ""


def test_an_upload_that_is_unpacked_wrongly_is_never_run(lab, busybox_host):
    give_gzip(lab, then=" | /usr/bin/head -c 3000000")
    run = play(lab, [{"ping": {}}], {**busybox_host, "gopack_fallback": "never"}, must_pass=False)
    assert "the upload arrived incomplete or damaged" in run.output
    assert lab.sh(f"ls {HOME}/.cache/gopack") == ""


def test_a_crash_a_timeout_and_a_cut_link_each_end_one_task(lab):
    lab.sh(f"rm -f {HOME}/runs")
    sshd = f"pkill -9 -n -u {USER} sshd"
    tasks = f"""
    - {{name: daemon, shell: 'sleep 4321 >/dev/null 2>&1 &'}}
    - {{name: crash, shell: 'kill -9 $PPID', ignore_errors: true}}
    - {{name: timeout, command: sleep 4322, timeout: 2, ignore_errors: true}}
    - {{name: cut, shell: 'echo ran >>runs; {sshd}; sleep 4323', ignore_unreachable: true}}
    - {{name: next, command: cat runs}}
    """
    env = {"ANSIBLE_SSH_RETRIES": "3", "ANSIBLE_SSH_CONTROL_PATH_DIR": str(lab.scratch / "cut")}
    run = play(lab, tasks, {"ansible_ssh_args": "-oControlMaster=auto -oControlPersist=3"}, env)
    assert run.outcomes == ["changed", "failed", "failed", "unreachable", "changed"]
    assert "may have begun" in run["cut"]["msg"] and run["next"]["stdout"] == "ran"
    eventually(lambda: not lab.succeeds(RESIDENTS))
    eventually(lambda: lab.sh(f"pgrep -u {USER} -a sleep | cut -d' ' -f3") == "4321")
    lab.sh(f"pkill -u {USER} sleep")


# /proc/self is the worker, and its link is the worker's id.
WHICH_WORKER = {"stat": {"path": "/proc/self"}}


def workers(run):
    return [result["stat"]["lnk_target"] for result in run if result["_task"] == "stat"]


def test_a_worker_serves_one_task_after_another_until_one_may_have_left_something(lab):
    lab.sh(f"cd {HOME}; rm -f kept*; head -c 9M /dev/zero | tr '\\0' x >large; chown {USER} large")
    line = {"path": "kept", "line": "a", "create": True}
    keeps_worker = [
        ({"lineinfile": line}, True),
        ({"copy": {"dest": "kept-too", "content": "a"}}, True),
        ({"lineinfile": {**line, "line": "b", "validate": "true %s"}}, False),
        ({"lineinfile": {**line, "path": "large"}}, False),
        ({"file": {"path": "/none/none"}, "ignore_errors": True}, False),
        ({"command": "true"}, False),
        ({"ping": {}, "environment": {"TZ": "Asia/Tokyo"}}, False),
    ]
    ids = workers(play(lab, [WHICH_WORKER, *(step for task, _ in keeps_worker for step in (task, WHICH_WORKER))]))
    assert [(task, ids[n] == ids[n + 1]) for n, (task, _) in enumerate(keeps_worker)] == keeps_worker


def test_a_killed_idle_worker_costs_no_task(lab):
    kill = (
        f"ssh -i {KEY} {' '.join(SSH_OPTIONS)} {USER}@{ADDRESS} 'kill -9 %s; while kill -0 %s; do :; done; true' 2>&1"
    )
    between = {"debug": {"msg": "{{ lookup('pipe', kill % ((first.stat.lnk_target,) * 2)) }}"}}
    resident = {"shell": WHICH_RESIDENT}
    run = play(lab, [resident, {**WHICH_WORKER, "register": "first"}, between, WHICH_WORKER, resident], {"kill": kill})
    assert len(set(workers(run))) == 2 and run[0]["stdout"] == run[-1]["stdout"]


def test_the_items_of_a_loop_share_a_process_and_outlast_its_end(lab):
    # The lookup runs on the controller between two items, while the task holds the channel.
    end = f"ssh -i {KEY} {' '.join(SSH_OPTIONS)} {USER}@{ADDRESS} 'kill %s; sleep 2' 2>&1"
    looped = {
        "shell": WHICH_RESIDENT + " # {{ item == 3 and lookup('pipe', end % before.stdout.split()[0]) == '' }}",
        "loop": [1, 2, 3],
    }
    run = play(lab, [{"shell": WHICH_RESIDENT, "register": "before"}, looped, {"shell": WHICH_RESIDENT}], {"end": end})
    before, first, second, third, after = (result["stdout"] for result in (run[0], *run[1]["results"], run[2]))
    assert before == first == second != third == after


def test_an_open_login_whose_link_is_dead_is_made_again(lab, tmp_path):
    ssh = tmp_path / "ssh"
    ssh.write_text(f"""#!/bin/sh
        case "$*" in *'-O check'*) exit 0 ;; *' true') touch {tmp_path}/logged-in ;; esac
        test -e {tmp_path}/logged-in || exit 255
        exec ssh "$@"
    """)
    ssh.chmod(0o755)
    run = play(lab, [{"shell": WHICH_RESIDENT}], {"ansible_ssh_executable": str(ssh)})
    assert run[0]["stdout"].endswith("--resident")


def test_reset_reboot_and_synchronize(lab, tmp_path):
    (tmp_path / "sent").write_text("by rsync")
    boot = {"reboot_command": "/bin/touch /tmp/re-boot", "boot_time_command": "stat -c %y /tmp/re-boot"}
    which = {"shell": WHICH_RESIDENT}
    sync = {"src": str(tmp_path / "sent"), "dest": "/tmp/re-synced", "use_ssh_args": True}
    tasks = [which, {"meta": "reset_connection"}, which, {"wait_for_connection": {}}, {"reboot": boot}, which]
    tasks += [{"ansible.posix.synchronize": sync}]
    lab.sh("rm -f /tmp/re-synced; install -o core /dev/null /tmp/re-boot")
    run = play(lab, tasks, {"ansible_user": "core"})
    assert len({result["stdout"] for result in run if result["_task"] == "shell"}) == 3
    assert run["reboot"]["rebooted"]
    assert lab.sh("cat /tmp/re-synced; rm /tmp/re-synced /tmp/re-boot") == "by rsync"


def test_hosts_that_delegate_to_one_do_not_wait_for_each_other(lab, tmp_path):
    (tmp_path / "hosts").write_text("[many]\nmember[1:20]\n")
    lab.sh(f"rm -rf {HOME}/met; install -d -o {USER} {HOME}/met")
    # Each task ends only when all twenty have begun.
    meet = "touch met/{{ inventory_hostname }}; until [ $(ls met | wc -l) = 20 ]; do sleep 0.2; done"
    tasks = [
        {"ping": {}, "delegate_to": "root", "run_once": True},
        {"shell": meet, "delegate_to": "root", "timeout": 120},
    ]
    arguments = ["-i", lab.ansible_env()["ANSIBLE_INVENTORY"], "-i", tmp_path / "hosts", "--forks", "20"]
    run = play(lab, tasks, {"ansible_ssh_retries": 5}, host="many", args=arguments)
    assert run.outcomes == ["ok"] + ["changed"] * 20


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_a_run_that_is_stopped(lab, tmp_path, ending):
    book = lab.write_playbook([{"hosts": "root", "vars": {"ansible_user": USER}, "tasks": [{"command": "sleep 4324"}]}])
    env = {**os.environ, **lab.ansible_env(), **ONE_LINE, "ANSIBLE_LOCAL_TEMP": str(tmp_path)}
    # A shell starts its background jobs with SIGINT ignored, and these tests may be one.
    argv = ["ip", "netns", "exec", f"{NAME}-ctl", "env", "--default-signal=INT", "ansible-playbook", book]
    with subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as ansible:
        eventually(lambda: lab.succeeds(f"pgrep -u {USER} -f 'sleep 4324'"))
        (socket,) = tmp_path.glob("*/gopack.socket")
        assert socket.parent.stat().st_mode & 0o077 == 0
        assert lab.sh(f"ss -lpxtu | grep -F \"$({RESIDENTS} | sed 's/.*/pid=&,/')\"", check=False) == ""
        ansible.send_signal(ending)
    eventually(lambda: not lab.succeeds(f"{RESIDENTS} || pgrep -u {USER} -f 'sleep 4324'"))
    eventually(lambda: subprocess.run(["pgrep", "-f", str(socket)], check=False).returncode == 1)
    assert not socket.exists()
