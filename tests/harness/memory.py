"""Tasks with a large input or output, and how much memory they take. The tests and the benchmark share them."""

import json

DIR = "/var/tmp/memory"


def text_file(lab, megabytes):
    lab.sh(f"yes 'key = some value' | head -c {megabytes}000000 >{DIR}/text")
    return {"path": f"{DIR}/text"}


def find(lab, megabytes):
    lab.sh(f"mkdir {DIR}/many && cd {DIR}/many && seq {megabytes * 2000} | xargs touch")
    return {"paths": f"{DIR}/many"}


# Each makes an input of about so many megabytes, or of 2,000 files for each, and returns the task's arguments.
TASKS = {
    "find": find,
    "replace": lambda lab, size: {**text_file(lab, size), "regexp": r"^\s*key = some", "replace": "key = other"},
    "lineinfile": lambda lab, size: {**text_file(lab, size), "regexp": "^last", "line": "last = 1"},
    "blockinfile": lambda lab, size: {**text_file(lab, size), "block": "last = 1"},
    "slurp": text_file,
    "command": lambda lab, size: {"argv": ["cat", text_file(lab, size)["path"]]},
}


def measure(lab, module, megabytes):
    """Returns the task's peak memory and the size of its result, in MB, and its seconds of CPU."""
    lab.sh(f"rm -rf {DIR}; mkdir {DIR}")
    try:
        request = {**TASKS[module](lab, megabytes), "_ansible_module_name": f"ansible.builtin.{module}"}
        timed = f"/usr/bin/time -f '%M %U %S' -o {DIR}/used {lab.binary} --task >{DIR}/result"
        report = lab.sh(f"{timed} && cat {DIR}/used && stat -c %s {DIR}/result", stdin=json.dumps(request))
    finally:
        lab.sh(f"rm -rf {DIR}")
    kilobytes, user, system, size = map(float, report.split())
    return kilobytes * 1024 / 1e6, size / 1e6, user + system
