"""The bootstrap playbook and role. Each test has a prefix and users of its own, so /opt/gopack is left alone."""

import hashlib
import uuid

import pytest
import yaml
from harness.lab import ADDRESS, KEY, PEER_PYTHON, SSH_OPTIONS
from harness.tools import NEWEST, on_cores

pytestmark = pytest.mark.plain_ssh

WHICH = {"name": "which", "ansible.builtin.shell": "readlink /proc/$PPID/exe", "check_mode": False, "tags": "mine"}
UNSERVED = {"name": "unserved", "community.general.python_requirements_info": {}}
SITE = [{"hosts": "all", "gather_facts": False, "tasks": [WHICH]}]


@pytest.fixture
def prefix(lab):
    path = f"/opt/in-{uuid.uuid4().hex[:8]}"
    yield path
    lab.sh(f"umount {path}; rm -rf {path}")


@pytest.fixture
def plain_user(lab):
    """A login that has no way to become root."""
    name = f"in-{uuid.uuid4().hex[:8]}"
    lab.sh(f"useradd -m {name} && cp -r /root/.ssh /home/{name}/ && chown -R {name}: /home/{name}")
    yield name
    lab.sh(f"loginctl terminate-user {name}; userdel -rf {name}; rm -f /etc/sudoers.d/{name}")


@pytest.fixture
def bootstrap(lab, prefix, tmp_path):
    """Runs `ansible-playbook gopack.core.bootstrap site.yml` on hosts, given as {name: variables}."""

    def run(hosts, *args, site=SITE, **options):
        common = {
            "ansible_host": ADDRESS,
            "ansible_user": "root",
            "ansible_ssh_private_key_file": str(KEY),
            "ansible_ssh_common_args": " ".join(SSH_OPTIONS),
            "gopack_prefix": prefix,
        }
        inventory = tmp_path / "inventory.yml"
        inventory.write_text(yaml.safe_dump({"all": {"hosts": hosts, "vars": common}}, sort_keys=False))
        return lab.playbook("-i", inventory, "gopack.core.bootstrap", lab.write_playbook(site), *args, **options)

    return run


def changes(run):
    return [result["_task"] for result in run if result["changed"] and result["_task"] != "which"]


def interpreters(run):
    return {result["_host"]: result.get("stdout") for result in run if result["_task"] == "which"}


def digest(lab, path):
    return lab.sh(f"sha256sum <{path}").split()[0]


def test_installs_through_sudo_for_all_users_and_then_changes_nothing(lab, bootstrap, prefix):
    hosts = {"h": {"ansible_user": "core"}}
    first = bootstrap(hosts, "--check", "--tags", "mine")
    assert len(changes(first)) == 1
    assert interpreters(first) == {"h": f"{prefix}/bin/gopack"}
    assert lab.sh(f"stat -c '%U %a' {prefix} {prefix}/bin {prefix}/bin/gopack").split("\n") == ["root 755"] * 3
    assert digest(lab, f"{prefix}/bin/gopack") == hashlib.sha256(lab.build.binary.read_bytes()).hexdigest()
    again = bootstrap(hosts)
    assert changes(again) == []
    assert interpreters(again) == interpreters(first)


@pytest.mark.parametrize("core", on_cores(NEWEST))
def test_hosts_that_cannot_be_switched_do_not_stop_the_others(lab, bootstrap, prefix, tmp_path, core):
    fake = tmp_path / "bin/uname"
    fake.parent.mkdir()
    fake.write_text("#!/bin/sh\necho FreeBSD amd64\n")
    fake.chmod(0o755)
    shell = tmp_path / "bin/sh"
    shell.write_text(f'#!/bin/sh\nPATH={fake.parent}:$PATH exec /bin/sh "$@"\n')
    shell.chmod(0o755)
    hosts = {
        "down": {"ansible_port": 1},
        "broken": {"gopack_prefix": "not a path"},
        "bsd": {"ansible_connection": "local", "ansible_shell_executable": str(shell)},
        "windows": {"ansible_shell_type": "powershell"},
        "good": {},
    }
    show = {"name": "show", "ansible.builtin.debug": {"msg": "{{ ansible_python_interpreter | default('none') }}"}}
    run = bootstrap(hosts, site=[{"hosts": "all", "gather_facts": False, "tasks": [show]}], core=core)
    shown = {result["_host"]: result["msg"] for result in run if result["_task"] == "show"}
    assert shown == {**dict.fromkeys(hosts, "none"), "good": f"{prefix}/bin/gopack"}
    first_steps = [result for result in run if result["_task"].endswith("Install the interpreter")]
    assert {result["_host"]: outcome for result, outcome in zip(first_steps, type(run)(first_steps).outcomes)} == {
        "down": "unreachable",
        "broken": "failed",
        "bsd": "skipped",
        "windows": "skipped",
        "good": "changed",
    }


@pytest.mark.parametrize("core", on_cores(NEWEST))
def test_the_displaced_interpreter_is_the_fall_back_and_a_task_keeps_its_own(lab, bootstrap, prefix, core):
    tasks = [
        UNSERVED,
        {**WHICH, "name": "own", "vars": {"ansible_python_interpreter": PEER_PYTHON}},
        WHICH,
    ]
    hosts = {"h": {"ansible_python_interpreter": "/usr/bin/env {{ python }}", "python": PEER_PYTHON}}
    run = bootstrap(hosts, site=[{**SITE[0], "tasks": tasks}], core=core)
    assert not run["unserved"]["failed"]
    assert "python3" in run["own"]["stdout"]
    assert interpreters(run) == {"h": f"{prefix}/bin/gopack"}

    # Naming gopack in the inventory for good must not lose the fall-back.
    assert changes(bootstrap({"h": {"ansible_python_interpreter": f"{prefix}/bin/gopack"}})) == []
    assert lab.sh(f"cat {prefix}/bin/gopack.python") == f"/usr/bin/env {PEER_PYTHON}"


def test_an_upgrade_leaves_a_running_binary_alone_and_clears_what_a_kill_left(lab, bootstrap, prefix):
    binary = f"{prefix}/bin/gopack"
    lab.put(binary, lab.build.binary.read_bytes() + b"older", mode="755")
    lab.put(f"{prefix}/bin/.pending.4194999", "cut short")
    lab.put(f"{prefix}/args", f'{{"_ansible_module_name": "wait_for", "path": "{prefix}/go", "timeout": 300}}')
    lab.sh(f"setsid -f {binary} {prefix}/args >{prefix}/out 2>&1 </dev/null")
    assert len(changes(bootstrap({"h": {}}))) == 1
    assert digest(lab, binary) == digest(lab, lab.binary)
    assert lab.sh(f"ls -A {prefix}/bin").split() == ["gopack", "gopack.sha256"]
    lab.sh(f"touch {prefix}/go; timeout 60 sh -c 'until test -s {prefix}/out; do sleep 0.1; done'")
    assert '"elapsed"' in lab.sh(f"cat {prefix}/out")
    assert '"failed"' not in lab.sh(f"cat {prefix}/out")


@pytest.mark.parametrize("core", on_cores("2.14"))
def test_without_root_it_installs_in_the_home(lab, bootstrap, prefix, plain_user, core):
    run = bootstrap({"h": {"ansible_user": plain_user}}, core=core, pipelining=False)
    assert interpreters(run) == {"h": f"/home/{plain_user}/.gopack/bin/gopack"}
    assert "cannot become root" in " ".join(run.output.split())
    assert not lab.succeeds(f"test -e {prefix}")


@pytest.mark.long
def test_it_becomes_root_with_a_password(lab, bootstrap, prefix, plain_user):
    lab.sh(f"echo {plain_user}:sesame | chpasswd; echo '{plain_user} ALL=(ALL) ALL' >/etc/sudoers.d/{plain_user}")
    host = {"ansible_user": plain_user, "ansible_become_password": "sesame"}
    in_home = bootstrap({"h": {**host, "gopack_become": False}})
    assert interpreters(in_home) == {"h": f"/home/{plain_user}/.gopack/bin/gopack"}
    assert interpreters(bootstrap({"h": host})) == {"h": f"{prefix}/bin/gopack"}


@pytest.mark.long
@pytest.mark.parametrize("options", ["ro", "noexec", "size=1m"])
def test_an_unusable_prefix_is_left_clean_for_the_home(lab, bootstrap, prefix, plain_user, options):
    lab.sh(f"echo '{plain_user} ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/{plain_user}")
    lab.sh(f"mkdir {prefix} && mount -t tmpfs -o mode=755,{options} tmpfs {prefix}")
    run = bootstrap({"h": {"ansible_user": plain_user}})
    assert interpreters(run) == {"h": f"/home/{plain_user}/.gopack/bin/gopack"}
    assert lab.sh(f"find {prefix} -type f") == ""


@pytest.mark.long
def test_a_binary_that_was_damaged_or_given_away_is_replaced(lab, bootstrap, prefix):
    binary = f"{prefix}/bin/gopack"
    bootstrap({"h": {}})
    for harm in (f"sleep 1; printf x | dd of={binary} conv=notrunc", f"chown core {binary}"):
        lab.sh(harm)
        assert len(changes(bootstrap({"h": {}}))) == 1
        assert digest(lab, binary) == digest(lab, lab.binary)
        assert lab.sh(f"stat -c %U {binary}") == "root"


@pytest.mark.long
def test_it_needs_only_busybox_and_no_writable_usr(lab, bootstrap, prefix):
    tools = f"{prefix}/tools"
    lab.sh(f"mkdir -p {tools} && cp /bin/busybox {tools}/ && {tools}/busybox --install -s {tools}")
    inside = f'mount --bind -o ro /usr /usr && PATH={tools} exec {tools}/sh "$@"'
    lab.put(f"{prefix}/sh", f"#!/bin/sh\nexec unshare --mount sh -c '{inside}' sh \"$@\"\n", mode="755")
    hosts = {"h": {"ansible_shell_executable": f"{prefix}/sh"}}
    assert interpreters(bootstrap(hosts)) == {"h": f"{prefix}/bin/gopack"}
    assert changes(bootstrap(hosts)) == []


@pytest.mark.long
def test_gopack_hosts_chooses_and_host_vars_are_reported(lab, bootstrap, prefix, tmp_path):
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/pinned.yml").write_text(f"ansible_python_interpreter: {PEER_PYTHON}")
    python = {"ansible_python_interpreter": PEER_PYTHON}
    run = bootstrap({"chosen": python, "other": python, "pinned": {}}, "-e", "gopack_hosts=chosen,pinned")
    assert {host: path.endswith("/gopack") for host, path in interpreters(run).items()} == {
        "chosen": True,
        "other": False,
        "pinned": False,
    }
    assert [result["_host"] for result in run if "gopack is not in use" in result.get("msg", "")] == ["pinned"]


@pytest.mark.long
def test_imported_it_serves_delegates_and_two_names_may_install_at_once(lab, prefix):
    plays = [
        {"ansible.builtin.import_playbook": "gopack.core.bootstrap"},
        {"hosts": "root", "gather_facts": False, "tasks": [{**WHICH, "delegate_to": "core"}]},
    ]
    run = lab.playbook(lab.write_playbook(plays), "-e", f"gopack_prefix={prefix}", env={"ANSIBLE_STRATEGY": "free"})
    assert interpreters(run) == {"root": f"{prefix}/bin/gopack"}
    assert lab.sh(f"ls -A {prefix}/bin").split() == ["gopack", "gopack.sha256"]


@pytest.mark.parametrize("core", on_cores(NEWEST))
@pytest.mark.parametrize("imported", [False, True])
def test_it_sees_the_variables_beside_the_playbook(lab, prefix, tmp_path, core, imported):
    (tmp_path / "inventory").mkdir()
    (tmp_path / "inventory/hosts").write_text("[web]\nh\n")
    (tmp_path / "group_vars").mkdir()
    variables = {
        "ansible_host": "{{ address }}",
        "address": ADDRESS,
        "ansible_user": "core",
        "ansible_ssh_private_key_file": str(KEY),
        "ansible_ssh_common_args": " ".join(SSH_OPTIONS),
        "ansible_python_interpreter": PEER_PYTHON,
        "gopack_prefix": prefix,
    }
    (tmp_path / "group_vars/web.yml").write_text(yaml.safe_dump(variables))
    plays = [{"import_playbook": "gopack.core.bootstrap"}] * imported + [{**SITE[0], "tasks": [UNSERVED, WHICH]}]
    (tmp_path / "site.yml").write_text(yaml.safe_dump(plays))
    playbooks = ["gopack.core.bootstrap"] * (not imported) + [tmp_path / "site.yml"]
    run = lab.playbook("-i", tmp_path / "inventory/hosts", *playbooks, core=core)
    assert interpreters(run) == {"h": f"{prefix}/bin/gopack"}
    assert not run["unserved"]["failed"]
    assert lab.sh(f"cat {prefix}/bin/gopack.python") == PEER_PYTHON


def test_install_interpreter_with_no_arguments_works_or_says_what_is_missing(lab, prefix):
    task = {"gopack.core.install_interpreter": {}, "ignore_errors": True}
    refused, done = lab.play([task, {**task, "become": True}], host="core", play={"vars": {"gopack_prefix": prefix}})
    assert "not root. Use become, or give `prefix`" in refused["msg"]
    assert done["interpreter"] == f"{prefix}/bin/gopack" and digest(lab, done["interpreter"]) == digest(lab, lab.binary)


@pytest.mark.long
def test_gopack_required_makes_a_failure_stop_the_run(bootstrap):
    run = bootstrap({"h": {"gopack_prefix": "not a path"}}, "-e", "gopack_required=true", must_pass=False)
    assert run.status == 2
    assert interpreters(run) == {}
