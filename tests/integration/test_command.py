"""ping, command, shell and wait_for: the same tasks through Python and through gopack."""

import uuid

import pytest
import yaml

COMMANDS = r"""
- ping:
- ping: {data: "é '\" \\"}
- command: printf '%s|' "two words" $WORD ~ '$NOT_SET' * a#b
- command: {argv: [printf, "%s|", $WORD, 5, "", "a\nb"], expand_argument_vars: false}
- command: {cmd: cat, stdin: "one\ntwo"}
- command: {cmd: wc -c, stdin: one, stdin_add_newline: false, strip_empty_ends: false}
- command: {cmd: touch made, chdir: DIR, creates: "ma[!x]e"}
- command: {cmd: touch other, chdir: DIR, creates: "m*"}
- command: {cmd: touch other, removes: DIR/absent}
- {command: touch DIR/other, check_mode: true}
- {command: {cmd: touch DIR/other, creates: DIR/other}, check_mode: true}
- {command: {cmd: touch DIR/other, creates: DIR/made}, check_mode: true}
- shell: echo out; echo "$WORD" >&2; umask; echo $0; exit 3
- shell: {cmd: "echo $0 {1..3} >DIR/bash", executable: /bin/bash}
- shell: kill -9 $$
- shell: sleep 20 & echo left behind
- {command: no-such-program x, name: worded}
- {command: DIR/made, name: worded}
- {command: {cmd: "true", chdir: DIR/absent}, name: worded}
"""

WAITS = r"""
- wait_for: {port: 22}
- wait_for: {port: 22, search_regex: ^SSH-2}
- wait_for: {port: 1, state: stopped}
- wait_for: {port: 1, state: drained}
- wait_for: {port: 22, host: 0.0.0.0, state: drained, timeout: 1}
- wait_for: {port: 1, timeout: 1, msg: my own words}
- wait_for: {path: DIR/log, search_regex: '^(?P<what>\w+) on (\d+)(x)?$'}
- wait_for: {path: DIR/absent, state: absent}
- wait_for: {path: DIR/log, search_regex: never, timeout: 1}
- wait_for: {path: DIR/log, port: 22}
- {wait_for: {port: 1}, check_mode: true}
"""

MORE_WAITS = r"""
- wait_for: {timeout: 1}
- wait_for: {port: 1, timeout: 1}
- wait_for: {port: 22, state: stopped, timeout: 1}
- wait_for: {port: 22, search_regex: never, timeout: 1}
- wait_for: {port: 22, host: 10.77.0.2, state: drained, exclude_hosts: [10.77.0.1], timeout: 5}
- wait_for: {port: 22, exclude_hosts: [10.77.0.1]}
- wait_for: {port: 22, active_connection_states: [ODD]}
- wait_for: {path: DIR/absent, timeout: 1}
- wait_for: {path: DIR/log, state: absent, timeout: 1}
- wait_for: {path: DIR/log, state: stopped}
- wait_for: {path: DIR}
- {wait_for: {path: DIR/log/below}, name: worded}
- {wait_for: {path: DIR/log, search_regex: "("}, name: worded}
"""

# Times, and what Ansible's own library adds.
UNCOMPARED = {"invocation", "exception", "deprecations", "warnings", "_task"}
TIMES = {"start", "end", "delta", "elapsed"}


@pytest.fixture
def folder(lab):
    path = f"/tmp/in-{uuid.uuid4().hex[:8]}"
    yield path
    lab.sh(f"rm -rf {path}")


def comparable(result):
    """A task named `worded` fails in words of our own."""
    ignored = UNCOMPARED | ({"msg"} if result["_task"] == "worded" else set())
    kept = {key: item for key, item in result.items() if key not in ignored and not key.startswith("_ansible")}
    return {key: type(item) if key in TIMES else item for key, item in kept.items()}


@pytest.mark.parametrize(
    "table", [COMMANDS, WAITS, pytest.param(MORE_WAITS, marks=pytest.mark.long)], ids=["commands", "waits", "more"]
)
@pytest.mark.newest_core
def test_results_and_files_agree_with_python(lab, folder, table):
    tasks = yaml.safe_load(table.replace("DIR", folder))
    play = {"ignore_errors": True, "environment": {"WORD": "a b"}}
    results, files = {}, {}
    for interpreter in ("python", "gopack"):
        lab.sh(f"rm -rf {folder}; mkdir {folder}; printf 'starting\\nlistening on 80\\n' >{folder}/log")
        results[interpreter] = lab.play(tasks, interpreter=interpreter, play=play)
        files[interpreter] = lab.sh(f"cd {folder}; stat -c '%n %a' *; cat *")
    assert len(results["gopack"]) == len(tasks)
    for task, ours, theirs in zip(tasks, results["gopack"], results["python"]):
        assert comparable(ours) == comparable(theirs), task
    assert files["gopack"] == files["python"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"cmd": "echo 'open"}, "no closing quotation"),
        ({"cmd": " "}, "no command given"),
        ({"cmd": "no-such-program"}, "No such file or directory: 'no-such-program'"),
        ({"cmd": "true", "chdir": "/absent"}, "/absent: no such file"),
        ({"argv": ["echo", "a\0b"]}, "Invalid argument"),
        ({"cmd": "true", "argv": ["true"]}, "mutually exclusive"),
    ],
)
def test_a_command_that_cannot_start_says_why(lab, args, cause):
    result = lab.module("ansible.builtin.command", args)
    assert (result["failed"], result["changed"]) == (True, False)
    assert cause in result["msg"]


def test_wait_for_sees_what_comes_later(lab, folder):
    lab.sh(f"mkdir {folder}; setsid -f sh -c 'sleep 1; echo ready >{folder}/log' >/dev/null 2>&1")
    result = lab.module("ansible.builtin.wait_for", {"path": f"{folder}/log", "search_regex": "(r.*y)", "timeout": 60})
    assert result["match_groups"] == ["ready"]
