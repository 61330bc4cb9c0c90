"""The test host, by SSH, by the binary directly, and through ansible-playbook."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import uuid
from pathlib import Path

import yaml

from .tools import CACHE, DEFAULT_CORE, NEWEST, ROOT, core_bin, need_peers, peer_collections, unavailable

SUITE = os.environ.get("LAB_SUITE", "bookworm")
# With LAB_COPIES, each worker of pytest-xdist has a copy of the lab to itself.
OWN_COPY = bool(os.environ.get("LAB_COPIES")) and "PYTEST_XDIST_WORKER" in os.environ
COPY = f"-{os.environ['PYTEST_XDIST_WORKER']}" if OWN_COPY else ""
NAME = f"{os.environ.get('LAB_NAME', 'gopack-lab')}{COPY}-{SUITE}"
STATE = CACHE / NAME
ADDRESS = "10.77.0.2"
KEY = STATE / "key"
SSH_OPTIONS = ["-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oLogLevel=ERROR"]
PEER_PYTHON = "/opt/peer/bin/python3"
# The connection for plays that test our modules. With `ssh` they use the shims and the interpreter instead.
CONNECTION = os.environ.get("LAB_CONNECTION", "gopack.core.ssh")


def outcome(result):
    return "failed" if result["failed"] else "changed" if result["changed"] else "ok"


class Run(list):
    """The tasks' results in order, each with `changed`, `failed`, `_task` and `_host`; `run["name"]` finds one."""

    status = 0
    output = ""

    def __getitem__(self, key):
        if isinstance(key, str):
            return next(result for result in self if result["_task"] == key)
        return super().__getitem__(key)

    @property
    def outcomes(self):
        """One word for each result: unreachable, failed, skipped, changed or ok."""
        words = ("unreachable", "failed", "skipped", "changed")
        return [next((word for word in words if result.get(word)), "ok") for result in self]


class Lab:
    def __init__(self, build):
        self.build = build
        self.connection = CONNECTION
        self._scratch = tempfile.TemporaryDirectory(prefix="gopack-")
        self.scratch = Path(self._scratch.name)
        self.binary = f"/opt/gopack-test/{uuid.uuid4().hex[:12]}/gopack"
        self.put(self.binary, build.binary.read_bytes(), mode="755")

    def close(self):
        self.sh(f"rm -rf {os.path.dirname(self.binary)}")
        for socket in self.scratch.glob("cp/*"):
            # ssh can wait for good on a master that is just then expiring.
            subprocess.run(["timeout", "10", "ssh", "-Oexit", f"-S{socket}", ADDRESS], capture_output=True, check=False)
        self._scratch.cleanup()

    def controller(self, argv, env=None, **options):
        """Runs a program on the controller's side of the lab's network."""
        options = {"capture_output": True, "timeout": 900, "check": False, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        argv = ["ip", "netns", "exec", f"{NAME}-ctl", *map(str, argv)]
        return subprocess.run(argv, env={**os.environ, "LC_ALL": "C.UTF-8", **(env or {})}, **options)

    def run(self, command, user="root", stdin=b""):
        """Runs a shell command on the host, and returns the CompletedProcess with its streams as text."""
        (self.scratch / "cp").mkdir(exist_ok=True)
        reuse = ["-oControlMaster=auto", "-oControlPersist=120", f"-oControlPath={self.scratch}/cp/{user}"]
        argv = ["ssh", "-i", KEY, *SSH_OPTIONS, *reuse, f"{user}@{ADDRESS}", command]
        ran = self.controller(argv, input=stdin.encode() if isinstance(stdin, str) else stdin)
        ran.stdout, ran.stderr = (stream.decode(errors="surrogateescape") for stream in (ran.stdout, ran.stderr))
        return ran

    def sh(self, command, user="root", stdin=b"", check=True):
        """Runs a shell command on the host, and returns its output, stripped."""
        ran = self.run(command, user, stdin)
        assert not check or ran.returncode == 0, f"{command} exited with {ran.returncode}: {ran.stdout}{ran.stderr}"
        return ran.stdout.strip()

    def succeeds(self, command, user="root"):
        """Whether the command exits with 0. A lab that does not answer is an error, not a no."""
        ran = self.run(command, user)
        assert ran.returncode != 255, f"the lab did not answer: {ran.stderr}"
        return ran.returncode == 0

    def put(self, path, content, mode="644", user="root"):
        folder, path = shlex.quote(os.path.dirname(path)), shlex.quote(path)
        self.sh(f"mkdir -p {folder} && cat >{path} && chmod {mode} {path}", user, content)

    def module(self, name, args=None, check=False, diff=False, user="root", env=None, under=""):
        """Gives the binary one request on the host. `name` is ours or a peer's; `under` is a wrapping command."""
        request = {**(args or {}), "_ansible_module_name": name, "_ansible_check_mode": check, "_ansible_diff": diff}
        variables = " ".join(f"{key}={shlex.quote(str(text))}" for key, text in (env or {}).items())
        ran = self.run(f"{variables} {under} {self.binary} --task", user, json.dumps(request))
        assert ran.stdout, f"no result, status {ran.returncode}: {ran.stderr}"
        return {"failed": False, **json.loads(ran.stdout)}

    def need_podman5(self):
        if SUITE == "bookworm" and not (STATE / "podman5").exists():
            unavailable("Podman 5 is not in the lab: it needs micromamba")

    def ansible_env(self, core=None, pipelining=True):
        """The environment of a controller with the lab's inventory (`root`, `core`), our collection and the peers."""
        return {
            "PATH": f"{core_bin(core)}:{os.environ['PATH']}",
            "ANSIBLE_INVENTORY": str(STATE / "inventory"),
            "ANSIBLE_COLLECTIONS_PATH": ":".join(map(str, [self.build.collections, *peer_collections()])),
            "ANSIBLE_PIPELINING": str(pipelining),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self.scratch / "cp"),
            "ANSIBLE_NOCOLOR": "1",
            # Neither this machine's clients nor its user's remotes may decide which folder `engine: auto` takes.
            "LXD_CONF": str(self.scratch / "lxd-client"),
            "INCUS_CONF": str(self.scratch / "incus-client"),
        }

    def playbook(self, *arguments, core=None, pipelining=True, env=None, must_pass=True, cwd=None):
        """Runs ansible-playbook with these arguments."""
        record = self.scratch / f"{uuid.uuid4().hex}.jsonl"
        record.touch()
        env = {
            **self.ansible_env(core, pipelining),
            "ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "tests/harness/callback"),
            "GOPACK_TEST_RECORD": str(record),
            **(env or {}),
        }
        ran = self.controller(["ansible-playbook", *arguments], env, cwd=cwd or self.scratch, text=True)
        run = Run(map(json.loads, record.read_text().splitlines()))
        run.status, run.output = ran.returncode, ran.stdout + ran.stderr
        assert not must_pass or run.status == 0, run.output
        return run

    def write_playbook(self, plays):
        """Writes a list of plays, or their YAML text, and returns the file's path."""
        path = self.scratch / f"{uuid.uuid4().hex}.yml"
        path.write_text(plays if isinstance(plays, str) else yaml.safe_dump(plays, sort_keys=False))
        return path

    def play(self, tasks, host="root", interpreter=None, args=(), play=None, **options):
        """Runs tasks (a list, or YAML text) as one play. Give `ignore_errors` to those that should fail.

        interpreter: None, "gopack" for the binary under test, or "python" for the peers' Python.
        A play that names a Python, or has an inventory of its own, takes plain ssh. Others take `connection`.
        play: more keys for the play, such as become or vars. args: more arguments, such as --check or --diff.
        options: core, pipelining, env and must_pass, as for playbook().
        """
        tasks = yaml.safe_load(tasks) if isinstance(tasks, str) else tasks
        body = {"hosts": host, "gather_facts": False, **(play or {}), "tasks": tasks}
        if any(peer in str(tasks) for peer in ("containers.podman.", "community.")):
            need_peers()
        names_one = re.search(f"{PEER_PYTHON}|(?i:ansible_python_interpreter)", str([body, args, options]))
        if self.connection != "ssh" and interpreter != "python" and "-i" not in args and not names_one:
            options["env"] = {"ANSIBLE_TRANSPORT": self.connection, **(options.get("env") or {})}
        if interpreter == "python" and DEFAULT_CORE != NEWEST and "ANSIBLE_TRANSPORT" not in (options.get("env") or {}):
            # We are compared with the newest Python modules, whichever core runs our side.
            options["core"] = options.get("core") or NEWEST
        if interpreter:
            path = {"gopack": self.binary, "python": PEER_PYTHON}[interpreter]
            body["vars"] = {"ansible_python_interpreter": path, **body.get("vars", {})}
        return self.playbook(self.write_playbook([body]), *args, **options)
