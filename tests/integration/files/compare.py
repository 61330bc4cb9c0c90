"""Runs on the lab's Python: each case through Ansible's module and through ours, from the same starting files.

usage: compare.py BINARY WORK_DIR < cases.json, with the `ansible` package beside this file.
"""

import importlib
import json
import os
import pwd
import stat
import subprocess
import sys
import time

from ansible.module_utils import basic
from ansible.release import __version__

BINARY, WORK = sys.argv[1:]
HERE = os.path.dirname(os.path.abspath(__file__))


def as_user(user, action):
    """Runs action in a child and returns the JSON that it prints."""
    reading, writing = os.pipe()
    if os.fork() == 0:
        try:
            os.dup2(writing, 1)
            account = pwd.getpwnam(user)
            os.setgroups([])
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)
            os.chdir(WORK)
            action()
        except Exception as error:
            print(json.dumps({"failed": True, "msg": repr(error)}))
        finally:
            sys.stdout.flush()
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as output:
        printed = output.read()
    os.wait()
    return json.loads(printed)


def python(name, request):
    module = importlib.import_module(f"ansible.modules.{name}")

    def run():
        basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": request}).encode()
        basic._ANSIBLE_PROFILE = "legacy"
        module.main()

    return run


def ours(name, request):
    named = {**request, "_ansible_module_name": f"ansible.builtin.{name}"}
    return lambda: subprocess.run([BINARY, "--task"], input=json.dumps(named).encode(), check=False)


def snapshot():
    found = {}
    for folder, folders, files in os.walk(WORK):
        for path in (os.path.join(folder, name) for name in folders + files):
            info = os.lstat(path)
            entry = [stat.filemode(info.st_mode), info.st_uid, info.st_gid, info.st_nlink]
            entry.append("recent" if abs(time.time() - info.st_mtime) < 3600 else info.st_mtime)
            if stat.S_ISLNK(info.st_mode):
                entry.append(os.readlink(path))
            elif stat.S_ISREG(info.st_mode):
                with open(path, "rb") as file:
                    entry.append(file.read().decode("latin-1"))
            found[os.path.relpath(path, WORK)] = entry
    return found


def observe(case, side):
    script = f"rm -rf {WORK}; mkdir {WORK}; cd {WORK}; {case['setup']}"
    subprocess.run(["sh", "-ec", script], check=True)
    seen = {"start": snapshot()}
    for step in ("check", "run", "again"):
        settings = {"check_mode": step == "check", "diff": True, "no_log": True, "tmpdir": f"{HERE}/scratch"}
        settings.update(module_name=case["module"], version=__version__)
        request = {**case["args"], **{f"_ansible_{key}": value for key, value in settings.items()}}
        seen[step] = {"result": as_user(case["user"], side(case["module"], request)), "files": snapshot()}
    return seen


os.umask(0o022)
os.makedirs(f"{HERE}/scratch", exist_ok=True)
os.chmod(f"{HERE}/scratch", 0o1777)
json.dump([{"python": observe(case, python), "ours": observe(case, ours)} for case in json.load(sys.stdin)], sys.stdout)
