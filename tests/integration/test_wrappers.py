"""The wrappers that each ansible-core really produces reach our module with their arguments intact."""

import hashlib
import os
import subprocess

import pytest
import yaml
from harness.tools import CI_CORES, CORES, core_bin, on_cores

pytestmark = pytest.mark.plain_ssh

AWKWARD = [
    'it\'s "quoted" \'\'\'thrice\'\'\' """too"""',
    "back\\slash \\n \\x41 \\u00e9 \\' \\",
    "é € 😀 \u00a0 \u2028 \x7f \x1b \t \r\n",
    "\nparams='{}',\nmodule_fqn='ansible.modules.ping',\n    ANSIBALLZ_PARAMS = '{}'\n",
    "%s %(params)s $(true) `true` #",
]


def run_here(build, tmp_path, core, tasks, **env):
    """Runs tasks on this machine with gopack as the interpreter and no Python to fall back to."""
    play = {"hosts": "localhost", "gather_facts": False, "environment": {"GOPACK_PYTHON": "/none"}, "tasks": tasks}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
    ran = subprocess.run(
        [core_bin(core) / "ansible-playbook", "-e", f"ansible_python_interpreter={build.binary}", "play.yml"],
        cwd=tmp_path,
        env={**os.environ, "LC_ALL": "C.UTF-8", "ANSIBLE_REMOTE_TMP": str(tmp_path / "remote"), **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout[-3000:] + ran.stderr[-3000:]


def store(source, target):
    """A task that sends one file's text as an argument, and has it written to another."""
    text = f"{{{{ lookup('file', '{source}', rstrip=false) }}}}"
    return {"shell": {"cmd": f"cat >{target}", "stdin": text, "stdin_add_newline": False}}


@pytest.mark.parametrize("core", on_cores(*CI_CORES))
def test_awkward_arguments(build, tmp_path, core):
    text = "|".join(AWKWARD)
    (tmp_path / "sent").write_bytes(text.encode())
    tasks = [
        {**store(tmp_path / "sent", tmp_path / f"got-{piped}"), "vars": {"ansible_pipelining": piped}}
        for piped in (True, False)
    ]
    run_here(build, tmp_path, core, tasks)
    assert [(tmp_path / f"got-{piped}").read_bytes().decode() for piped in (True, False)] == [text, text]


@pytest.mark.long
@pytest.mark.parametrize("core", CORES)
def test_a_wrapper_with_its_comments_and_a_file_limit(build, tmp_path, core):
    tasks = [{"shell": f"ulimit -Sn >{tmp_path}/limit"}]
    run_here(build, tmp_path, core, tasks, ANSIBLE_KEEP_REMOTE_FILES="1", ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE="777")
    assert (tmp_path / "limit").read_text() == "777\n"


@pytest.mark.parametrize("core", on_cores("2.14"))
def test_fifty_megabytes_of_arguments(build, tmp_path, core):
    line = ("x" * 9950 + AWKWARD[0] + "\\é\n").encode()
    content = line * (50_000_000 // len(line) + 1)
    (tmp_path / "sent").write_bytes(content)
    run_here(build, tmp_path, core, [store(tmp_path / "sent", tmp_path / "got")], ANSIBLE_PIPELINING="1")
    assert hashlib.sha256((tmp_path / "got").read_bytes()).digest() == hashlib.sha256(content).digest()
