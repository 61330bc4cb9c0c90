"""The package modules against the real package managers, on the repositories that tests/lab/extras builds.

Each file in packages/ is a story: `reset` and `cleanup` commands, an `observe` command that prints the host's state,
and `steps`, each of which goes on from the one before. $WEB is a server of /srv/packages, $SIGNER and $OTHER are the
fingerprints of its keys, and $KEY_TEXT is the first key itself. A step has these keys:

    do       the arguments, for the story's `module` or the step's own
    is       ok, changed or failed. Check mode runs first and must say the same, unless `check` gives another word
    state    optional: what `observe` prints afterwards. Without it, the state must be as before
    before   optional: a shell command to run first
    says     optional: a part of the message
    gives    optional: return keys and their values
    differs  optional: how the Python module differs. Its run then takes our module for this step

The story or a step may list return keys in `not_compared`.
"""

import json

import pytest
import yaml
from harness.lab import PEER_PYTHON, outcome
from harness.tools import ROOT
from harness.twins import NOT_COMPARED

SERVE = (
    "pkill -F /run/pk.pid; busybox httpd -f -p 127.0.0.1:8471 -h /srv/packages >/dev/null 2>&1 & echo $! >/run/pk.pid"
)


class Story:
    def __init__(self, lab, name, module=None):
        text = (ROOT / f"tests/integration/packages/{name}.yml").read_text()
        text = text.replace("$KEY_TEXT", json.dumps(lab.sh("cat /srv/packages/signer.asc")))
        for key in ("signer", "other"):
            text = text.replace(f"${key.upper()}", lab.sh(f"cat /srv/packages/{key}.fingerprint"))
        self.lab, self.story = lab, yaml.safe_load(text.replace("$WEB", "http://127.0.0.1:8471"))
        self.module = module or self.story["module"]
        self.steps = self.story["steps"]

    def tasks(self, interpreter):
        observe = f"({self.story['observe']}) 2>&1 | xargs -d'\\n'"
        for number, step in enumerate(self.steps):
            task = {step.get("module", self.module): step["do"], "ignore_errors": True, "diff": True}
            if interpreter == "python" and "differs" in step:
                task["vars"] = {"ansible_python_interpreter": self.lab.binary}
            if "before" in step:
                yield {"name": f"before {number}", "ansible.builtin.raw": f"{step['before']}\n{observe}"}
            yield {"name": f"check {number}", "check_mode": True, **task}
            yield {"name": f"run {number}", **task}
            yield {"name": f"after {number}", "ansible.builtin.raw": observe}

    def play(self, interpreter):
        self.lab.sh(f"{SERVE}; {self.story['reset']}")
        try:
            play = {"environment": self.story.get("environment", {}).get(interpreter, {})}
            # The lab's pkg_mgr is apt, so Ansible cannot tell which dnf it has.
            play["module_defaults"] = {"ansible.builtin.dnf": {"use_backend": "dnf4"}}
            return self.lab.play(list(self.tasks(interpreter)), interpreter=interpreter, play=play)
        finally:
            self.lab.sh(f"pkill -F /run/pk.pid; rm /run/pk.pid; {self.story['cleanup']}")

    def faults(self, run):
        """Where the run is not as the story tells."""
        state = ""
        for number, step in enumerate(self.steps):
            result, before = run[f"run {number}"], state
            if "before" in step:
                before = run[f"before {number}"]["stdout"].strip()
            state = run[f"after {number}"]["stdout"].strip()
            wanted = {"is": step["is"], "check": step.get("check", step["is"]), "state": step.get("state", before)}
            found = {"is": outcome(result), "check": outcome(run[f"check {number}"]), "state": state}
            wanted |= step.get("gives", {})
            found |= {key: plain(result.get(key)) for key in step.get("gives", {})}
            if wanted != found or step.get("says", "") not in result.get("msg", ""):
                yield f"{step['do']}\n  wanted {wanted}\n  found  {found}\n  {result.get('msg')}"

    def differences(self, ours, theirs):
        """Where the two runs differ in `changed`, in the host's state, or in the result of a task that worked."""
        ignored = NOT_COMPARED | set(self.story.get("not_compared", []))
        for number, step in enumerate(self.steps):
            sides = []
            for run in ours, theirs:
                result = run[f"run {number}"]
                keys = {"failed"} if result["failed"] else result.keys() - ignored - set(step.get("not_compared", []))
                side = {key: plain(result[key]) for key in keys if not key.startswith("_")}
                sides.append({**side, "state after": run[f"after {number}"]["stdout"]})
            if unlike := [key for key in {*sides[0], *sides[1]} if sides[0].get(key, ...) != sides[1].get(key, ...)]:
                shown = [{key: side.get(key, "absent") for key in unlike} for side in sides]
                yield f"{step['do']}\n  gopack {shown[0]}\n  Python {shown[1]} {theirs[f'run {number}'].get('msg', '')}"


def plain(value):
    """The order of a list of packages means nothing."""
    return sorted(value, key=lambda item: json.dumps(item, sort_keys=True)) if isinstance(value, list) else value


def story(name, *marks, module=None):
    return pytest.param(name, module, marks=marks, id=(module or name).split(".")[-1])


BOOKWORM, FORKY = pytest.mark.only_on("bookworm"), pytest.mark.only_on("forky")
ON_BOTH = pytest.mark.versions


@pytest.mark.parametrize(
    ("name", "module"),
    [
        story("apt"),
        story("apt_sources", pytest.mark.newest_core),
        story("apt_key", ON_BOTH),
        story("debconf"),
        story("dnf", BOOKWORM, module="ansible.builtin.dnf"),
        story("dnf", FORKY, pytest.mark.newest_core, module="ansible.builtin.dnf5"),
        story("rpm_sources", ON_BOTH),
        story("zypper", FORKY),
        story("pacman", FORKY),
    ],
)
def test_story(lab, name, module):
    told = Story(lab, name, module)
    if faults := list(told.faults(told.play("gopack"))):
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "module"),
    [
        *map(story, ["apt", "apt_more", "apt_sources", "debconf", "rpm_sources"]),
        story("apt_key", BOOKWORM),
        story("dnf", BOOKWORM, module="ansible.builtin.dnf"),
        story("dnf", FORKY, module="ansible.builtin.dnf5"),
        *(story(name, FORKY) for name in ["zypper", "pacman", "pip"]),
    ],
)
@pytest.mark.newest_core
def test_same_as_python(lab, name, module):
    told = Story(lab, name, module)
    ours = told.play("gopack")
    # Two runs that fail in the same way for a wrong reason would also agree.
    if differences := [*told.faults(ours), *told.differences(ours, told.play("python"))]:
        pytest.fail("\n".join(differences), pytrace=False)


@pytest.fixture
def repositories(lab):
    lab.sh("/srv/packages/use-apt && /srv/packages/use-rpm")
    yield lab
    lab.sh("/srv/packages/use-apt off; /srv/packages/use-rpm off")


@pytest.mark.versions
@pytest.mark.newest_core
def test_package_facts_are_pythons(repositories):
    lab = repositories
    lab.sh("apt-get install -y pk-one=1.0 && rpm -i /srv/packages/rpm/now/pk-extra-1.0.rpm")
    pacman = lab.succeeds("/srv/packages/use-pacman && pacman --sync --noconfirm pk-app")
    tasks = [{"ansible.builtin.package_facts": arguments} for arguments in ({}, {"strategy": "all"})]
    ours, theirs = (
        [result["ansible_facts"]["packages"] for result in lab.play(tasks, interpreter=side)]
        for side in ("gopack", "python")
    )
    assert ours == theirs
    assert [ours[0]["pk-one"][0][key] for key in ("version", "origin")] == ["1.0", "Lab"]
    assert "pk-extra" not in ours[0] and ours[1]["pk-extra"][0]["epoch"] == "2"
    assert ("pk-app" in ours[1]) == pacman


@FORKY
@pytest.mark.newest_core
def test_ansible_finds_the_module_from_the_facts(repositories):
    run = repositories.play(
        """
        - package: {name: pk-lib}
        - set_fact: {ansible_facts: {pkg_mgr: dnf5}}
        - package: {name: pk-lib}
          vars: {ansible_package_use: dnf5}
        - yum: {name: pk-one, use_backend: dnf5}
        - package: {name: pk-extra, use: zypper}
        """,
        interpreter="gopack",
    )
    assert run.outcomes == ["changed", "ok", "changed", "changed", "changed"]
    assert repositories.sh("cat /etc/pk-lib.conf; ls /opt/pk").split() == ["1.0", "pk-extra", "pk-lib", "pk-one"]


def test_a_task_with_nothing_to_do_starts_no_resolver(repositories):
    lab = repositories
    lab.sh("apt-get install -y pk-one=1.0")
    trace = "strace -f -qq -e trace=execve -o /run/pk-trace"
    for arguments in {"name": ["pk-one=1.0", "dpkg"], "cache_valid_time": 3600}, {"name": "pk-lib", "state": "absent"}:
        assert outcome(lab.module("ansible.builtin.apt", arguments, under=trace)) == "ok"
        programs = lab.sh("grep -o 'execve(\"[^\"]*' /run/pk-trace | sed 's#.*/##'").split()
        assert "dpkg-query" in programs and not {"apt-get", "apt-cache", "apt-mark"} & set(programs)


def hold(lab, path):
    """Holds a lock of the kind that package managers take. Once it is held, returns the holder's process ID."""
    script = f"import fcntl, time; f = open('{path}', 'w'); fcntl.lockf(f, fcntl.LOCK_EX)"
    script += "; print(flush=True); time.sleep(600)"
    lab.sh("mkfifo /run/pk-held")
    return lab.sh(f'{PEER_PYTHON} -c "{script}" >/run/pk-held 2>&1 & read </run/pk-held _; echo $!')


@pytest.mark.parametrize(
    ("module", "arguments", "path", "cause"),
    [
        ("apt", {"name": "pk-one"}, "/var/lib/dpkg/lock-frontend", "Failed to lock apt"),
        ("apt", {"update_cache": True}, "/var/lib/apt/pk/lists/lock", "Failed to lock apt"),
        pytest.param("dnf5", {"name": "pk-one"}, "/var/lib/dnf/system-repo.lock", "lock_timeout", marks=FORKY),
    ],
)
def test_a_held_lock_is_named_and_waited_for(repositories, module, arguments, path, cause):
    lab, module = repositories, f"ansible.builtin.{module}"
    lab.sh("mkdir -p /var/lib/dnf")
    holder = hold(lab, path)
    try:
        result = lab.module(module, {**arguments, "lock_timeout": 0})
        assert result["failed"] and not result["changed"] and cause in result["msg"]
    finally:
        lab.sh(f"(sleep 1; kill {holder}) >/dev/null 2>&1 &")
    assert not lab.module(module, {**arguments, "lock_timeout": 300})["failed"]


def test_a_run_that_is_killed_leaves_policy_rc_d_for_the_next_to_put_back(repositories):
    lab = repositories
    lab.put("/run/pk-bin/apt-get", "#!/bin/sh\nkill -9 $PPID\n", mode="755")
    lab.sh("ln -s /bin/true /usr/sbin/policy-rc.d")
    try:
        request = {"_ansible_module_name": "ansible.builtin.apt", "name": "pk-service", "policy_rc_d": 101}
        lab.run(f"PATH=/run/pk-bin:$PATH {lab.binary} --task", stdin=json.dumps(request))
        assert "exit 101" in lab.sh("cat /usr/sbin/policy-rc.d")
        assert not lab.module("ansible.builtin.apt", {"name": "dpkg"})["failed"]
        assert lab.sh("readlink /usr/sbin/policy-rc.d*") == "/bin/true"
    finally:
        lab.sh("rm -f /usr/sbin/policy-rc.d*")
