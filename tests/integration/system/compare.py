"""Runs on the lab's Python: each case through the Python module and through ours, from the same start.

usage: compare.py BINARY WORK_DIR < suite.json, with the packages `ansible` and `ansible_collections` beside this file.
"""

import importlib
import json
import os
import pwd
import subprocess
import sys
import tempfile

from ansible.module_utils import basic
from ansible.release import __version__

BINARY, WORK = sys.argv[1:]
SUITE = json.load(sys.stdin)
NAMESPACE, COLLECTION, SHORT = SUITE["module"].split(".")
PACKAGE = "ansible" if COLLECTION == "builtin" else f"ansible_collections.{NAMESPACE}.{COLLECTION}.plugins"
PEER = importlib.import_module(f"{PACKAGE}.modules.{SHORT}")
# Programs in the work folder stand in for those that must not run in the lab.
PATH = f"{WORK}/bin:{os.environ['PATH']}"
WITH_TOOLS = f"{PATH}:/opt/peer/usr/bin"


def shell(script, check):
    env = {**os.environ, "PATH": WITH_TOOLS, "W": WORK, "LC_ALL": "C.UTF-8"}
    argv = ["bash", "-ec" if check else "-c", f"cd {WORK}\n{script}"]
    ran = subprocess.run(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    assert not check or ran.returncode == 0, f"{script}: {ran.stdout}"
    return ran.stdout.decode("latin-1")


def python(request):
    os.environ["PATH"] = WITH_TOOLS
    basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": request}).encode()
    basic._ANSIBLE_PROFILE = "legacy"
    PEER.main()


def ours(request):
    os.environ["PATH"] = PATH
    named = {**request, "_ansible_module_name": SUITE["module"]}
    subprocess.run([BINARY, "--task"], input=json.dumps(named).encode(), check=False)


def answer(side, user, request):
    """Runs one side in a child process, as the user."""
    with tempfile.TemporaryFile() as output:
        if os.fork() == 0:
            try:
                os.dup2(output.fileno(), 1)
                account = pwd.getpwnam(user)
                os.initgroups(user, account.pw_gid)
                os.setgid(account.pw_gid)
                os.setuid(account.pw_uid)
                os.environ["HOME"] = account.pw_dir
                os.chdir(WORK)
                side(request)
            except Exception as error:
                print(json.dumps({"failed": True, "msg": repr(error)}))
            finally:
                sys.stdout.flush()
                os._exit(0)
        os.wait()
        output.seek(0)
        return json.load(output)


def observe(case, side):
    shell(SUITE.get("cleanup", ""), check=False)
    shell(f"find {WORK} -mindepth 1 -delete\n{SUITE.get('setup', '')}\n{case.get('setup', '')}", check=True)
    seen = {"start": shell(SUITE["observe"], check=False)}
    for step in ("check", "run", "again"):
        settings = {"check_mode": step == "check", "diff": True, "no_log": True, "module_name": SHORT}
        settings.update(version=__version__, remote_tmp="/tmp", keep_remote_files=False)
        request = {**case["args"], **{f"_ansible_{key}": value for key, value in settings.items()}}
        result = answer(side, case.get("user", "root"), request)
        seen[step] = {"result": result, "state": shell(SUITE["observe"], check=False)}
    return seen


os.umask(0o022)
os.makedirs(WORK)
try:
    shell(SUITE.get("once", ""), check=True)
    json.dump([{"python": observe(case, python), "ours": observe(case, ours)} for case in SUITE["cases"]], sys.stdout)
finally:
    shell(f"{SUITE.get('cleanup', '')}\n{SUITE.get('finally', '')}", check=False)
    subprocess.run(["rm", "-rf", "--one-file-system", WORK], check=True)
