"""What ties the collection to a version of ansible-core: private names, results, and the search for Python."""

import ast
import json
import os
import re
import subprocess
import sys

import pytest
import yaml
from harness.tools import CI_CORES, NEWEST, ROOT, core_bin, on_cores

INTERNALS = ROOT / "plugins/plugin_utils/ansible_internals.py"
# The modules that Ansible's guide for plugin authors tells them to import.
PUBLIC_MODULES = {"ansible.errors", "ansible.utils.display", "ansible.plugins.lookup", "ansible.module_utils"}
PUBLIC_MODULES |= {"ansible.plugins.inventory"}
NAMED_TUPLE_METHODS = {"_replace", "_asdict"}
SHIM = {"name": "shim", "gopack.core.lxd_remote": {"name": "none", "state": "absent", "config_dir": "{{ here }}/lxc"}}
BOOTSTRAP = {"name": "bootstrap", "gopack.core.install_interpreter": {"prefix": "~/prefix"}}


def declared(name):
    """A constant of the internals file, which cannot be imported without Ansible."""
    for node in ast.parse(INTERNALS.read_text()).body:
        if isinstance(node, ast.AnnAssign) and node.target.id == name:
            return ast.literal_eval(node.value)
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            return ast.literal_eval(node.value)
    raise KeyError(name)


def ansible(core, program, *arguments, env=None, cwd=None):
    env = {**os.environ, "LC_ALL": "C.UTF-8", "ANSIBLE_NOCOLOR": "1", **(env or {})}
    argv = [core_bin(core) / program, *arguments]
    return subprocess.run(argv, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


def version_of(core):
    return re.search(r"core (\d+\.\d+)", ansible(core, "ansible", "--version").stdout)[1]


@pytest.fixture
def play_here(build, tmp_path):
    """Runs tasks on this machine, with tmp_path as the home. Returns the results by task name, and the output."""

    def run(core, tasks, change_ansible=""):
        variables = {"here": str(tmp_path), "ansible_python_interpreter": str(build.binary)}
        play = {"hosts": "localhost", "gather_facts": False, "ignore_errors": True, "tasks": tasks}
        (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
        (tmp_path / "library").mkdir()
        (tmp_path / "library/lxd_remote").symlink_to(build.binary)
        # Ansible imports a callback plugin before the first task, so one can play the part of a later release.
        (tmp_path / "callback_plugins").mkdir()
        recorder = (ROOT / "tests/harness/callback/record.py").read_text()
        (tmp_path / "callback_plugins/record.py").write_text(f"{recorder}\n{change_ansible}\n")
        env = {
            "HOME": str(tmp_path),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
            "ANSIBLE_REMOTE_TMP": str(tmp_path / "remote"),
            "ANSIBLE_ASYNC_DIR": str(tmp_path / "jobs"),
            "ANSIBLE_COLLECTIONS_PATH": str(build.collections),
            "GOPACK_PYTHON": "/none",
            "GOPACK_TEST_RECORD": str(tmp_path / "record"),
        }
        ran = ansible(core, "ansible-playbook", "-e", json.dumps(variables), "play.yml", env=env, cwd=tmp_path)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        results = map(json.loads, (tmp_path / "record").read_text().splitlines())
        return {result["_task"]: result for result in results}, ran.stdout + ran.stderr

    return run


def test_the_newest_ansible_is_one_that_we_support():
    """This fails when Ansible makes a release. Run `make test-long` on it, and then raise NEWEST_CORE."""
    assert version_of(NEWEST) == declared("(OLDEST_CORE, NEWEST_CORE)")[1]


def test_the_binary_and_the_metadata_name_the_same_versions():
    oldest, newest = declared("(OLDEST_CORE, NEWEST_CORE)")
    assert f'SupportedCores = "{oldest} to {newest}"' in (ROOT / "internal/python/wrapper/wrapper.go").read_text()
    assert yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["requires_ansible"] == f">={oldest}.0"


def uses_of_ansible(source):
    """The imports of Ansible that are not public, and the private names that are not the source's own."""
    nodes = list(ast.walk(ast.parse(source)))
    imports = {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.level == 0}
    imports |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    defined |= {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    read = {node.attr for node in attributes if isinstance(node.ctx, ast.Load)}
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "hasattr")]
    read |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    read |= {call.args[1].value for call in calls if isinstance(call.args[1], ast.Constant)}
    # Our own names are both defined and read. One that is only defined is there for Ansible to read.
    private = {name for name in read ^ defined if re.match("_[^_]", name)} - NAMED_TUPLE_METHODS
    return private | {name for name in imports - PUBLIC_MODULES if name.partition(".")[0] == "ansible"}


def test_private_names_stand_in_one_file():
    users = {path for path in ROOT.glob("plugins/**/*.py") if uses_of_ansible(path.read_text())}
    assert users == {INTERNALS}, {path.name: uses_of_ansible(path.read_text()) for path in users}


def test_every_private_name_that_an_action_reads_is_checked_first():
    (action,) = (node for node in ast.parse(INTERNALS.read_text()).body if getattr(node, "name", "") == "Action")
    used = set(re.findall(r"\bself\.(_[\w.]+)", ast.unparse(action)))
    checked = declared("ACTION_NAMES")
    assert len(used) > 15
    assert {name for name in used if not any(f"{known}.".startswith(f"{name}.") for known in checked)} == set()


@pytest.mark.parametrize("core", on_cores(*CI_CORES))
def test_each_way_in_works_with_no_deprecation(play_here, tmp_path, core):
    arguments = SHIM["gopack.core.lxd_remote"]
    tasks = [
        BOOTSTRAP,
        SHIM,
        {**SHIM, "name": "shim, async", "async": 60, "poll": 1},
        {"name": "native", "lxd_remote": arguments},
        {"name": "native, async", "lxd_remote": arguments, "async": 60, "poll": 1},
        {"name": "interpreter, async", "command": "touch {{ here }}/made", "async": 60, "poll": 1},
        {"name": "skipped", "command": "touch {{ here }}/not-made", "check_mode": True},
        {**BOOTSTRAP, "name": "not Linux", "vars": {"ansible_shell_type": "powershell"}},
    ]
    results, output = play_here(core, tasks)
    assert [name for name, result in results.items() if result["failed"]] == [], output
    assert results["bootstrap"]["interpreter"] == str(tmp_path / "prefix/bin/gopack")
    for name in ("shim", "shim, async", "native", "native, async"):
        assert results[name]["config_dir"] == str(tmp_path / "lxc")
    assert results["skipped"]["skipped"] and results["not Linux"]["skipped"]
    assert [path.name for path in tmp_path.glob("*made")] == ["made"]
    assert "DEPRECATION" not in output, output


@pytest.mark.parametrize("core", on_cores("2.20"))
def test_a_failed_command_has_the_words_of_this_core(build, core):
    def message(interpreter):
        variables = f"ansible_python_interpreter={interpreter}"
        return ansible(core, "ansible", "localhost", "-a", "false", "-e", variables).stdout.strip().split("\n")[-1]

    assert "non-zero return code" in message(sys.executable) == message(build.binary)


def test_invocation_is_returned_when_the_controller_asks(play_here):
    tasks = []
    for name, task in {"shim": SHIM, "interpreter": {"ping": {"data": "none"}}}.items():
        for asked in (True, False):
            tasks += [
                {**task, "name": name, "vars": {"ansible_inject_invocation": asked}, "loop": [1], "register": "r"},
                {"name": f"{name} {asked}", "debug": {"msg": "{{ r.results[0].invocation | default('absent') }}"}},
            ]
    results, _ = play_here(NEWEST, tasks)
    assert results["shim True"]["msg"]["module_args"]["name"] == "none"
    assert results["interpreter True"]["msg"]["module_args"] == {"data": "none"}
    assert results["shim False"]["msg"] == results["interpreter False"]["msg"] == "absent"


LATER = """
import ansible.release
from ansible.plugins.action import ActionBase
ansible.release.__version__ = "2.99.0"
"""


def test_a_later_ansible_is_tried(play_here):
    results, output = play_here(NEWEST, [BOOTSTRAP, SHIM], LATER)
    assert (results["bootstrap"]["changed"], results["shim"]["failed"]) == (True, False), output


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ("del ActionBase._fixup_perms2", "_fixup_perms2"),
        ("ActionBase._low_level_execute_command = lambda self, cmd: None", "_low_level_execute_command"),
    ],
)
def test_a_later_ansible_that_lacks_a_name_is_refused_before_any_effect(play_here, tmp_path, change, name):
    results, output = play_here(NEWEST, [BOOTSTRAP, SHIM], LATER + change)
    oldest, newest = declared("(OLDEST_CORE, NEWEST_CORE)")
    for task in ("bootstrap", "shim"):
        assert results[task]["failed"]
        for words in ("ansible-core 2.99.0", name, f"{oldest} to {newest}"):
            assert words in results[task]["msg"]
    assert "Traceback" not in output
    assert not (tmp_path / "prefix").exists()


@pytest.mark.parametrize("core", ["2.17", "2.19", "2.20", NEWEST])
def test_python_is_sought_in_the_order_of_ansible(build, tmp_path, core):
    """Before 2.17, Ansible's order depends on the distribution."""
    settings = yaml.safe_load(ansible(core, "ansible-config", "list").stdout)
    theirs = [name for name in settings["INTERPRETER_PYTHON_FALLBACK"]["default"] if name.startswith("python3.")]
    for minor in range(4, 30):
        (tmp_path / f"python3.{minor}").write_text(f"#!/bin/sh\necho python3.{minor}\n")
        (tmp_path / f"python3.{minor}").chmod(0o755)
    params = json.dumps({"_ansible_version": version_of(core) + ".0"})
    wrapper = f"\n_ANSIBALLZ_WRAPPER = True\nmodule_fqn='not.served'\nprofile='legacy'\nparams={params!r}\n"
    ours = []
    while True:
        options = {"env": {"PATH": str(tmp_path)}, "capture_output": True, "text": True, "check": False}
        found = subprocess.run([build.binary], input=wrapper, **options).stdout.strip()
        if not found.startswith("python3."):
            break
        ours.append(found)
        (tmp_path / found).unlink()
    assert ours == theirs
