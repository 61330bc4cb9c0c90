"""The collection as users get it: from the artifact or from git, installed outside the checkout."""

import itertools
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest
from harness import lxd
from harness.lab import ADDRESS, KEY, SSH_OPTIONS
from harness.tools import NEWEST, ROOT, core_bin, unavailable

pytestmark = [pytest.mark.engines, pytest.mark.plain_ssh]

INSTALLED = "ansible_collections/gopack/core"


def run(*argv, env=None, cwd=None):
    env = {**os.environ, "PATH": f"{core_bin()}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8", **(env or {})}
    ran = subprocess.run(argv, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def install(source, folder):
    run("ansible-galaxy", "collection", "install", "-p", folder, source, env={"ANSIBLE_COLLECTIONS_PATH": str(folder)})
    return folder


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, so that what is not committed yet is tested too."""
    copy = tmp_path_factory.mktemp("source") / "gopack"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".ansible", "bin", "dist"))
    for command in (["init", "-q"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm."]):
        run("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def artifact(source):
    run("make", "dist", cwd=source)
    return next(source.glob("dist/gopack-core-*.tar.gz"))


@pytest.fixture(scope="module")
def installs(source, artifact, tmp_path_factory):
    return {
        "artifact": install(artifact, tmp_path_factory.mktemp("artifact")),
        "git": install(f"git+file://{source}", tmp_path_factory.mktemp("git")),
    }


@pytest.fixture(scope="module")
def controller_cache(tmp_path_factory):
    """A cache of our own for the shim's builds, which still uses Go's."""
    return {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache")), "GOCACHE": run("go", "env", "GOCACHE").strip()}


def test_the_artifact_fits_galaxy_and_holds_source_and_static_binaries(artifact):
    assert artifact.stat().st_size < 20_000_000
    with tarfile.open(artifact) as archive:
        names = archive.getnames()
        assert {"go.mod", "go.sum", "cmd/gopack/main.go", "LICENSE"} <= set(names)
        assert b"/ld-linux" not in archive.extractfile("bin/linux-amd64/gopack").read(4096)
        assert b"/ld-linux" not in lzma.decompress(archive.extractfile("bin/linux-arm64/gopack.xz").read())[:4096]
    assert not [name for name in names if name.startswith((".", "tests")) or name.endswith(("_test.go", ".pyc"))]


def test_the_arm64_binary_answers(installs, tmp_path):
    emulator = shutil.which("qemu-aarch64-static") or unavailable("qemu-user-static is not installed: it needs root")
    request = tmp_path / "args"
    request.write_text(json.dumps({"_ansible_module_name": "ansible.builtin.ping", "data": "arm"}))
    unpack = "from ansible_collections.gopack.core.plugins.plugin_utils import binaries\n"
    unpack += "print(binaries.for_platform('linux-arm64').path)"
    without_go = {"PATH": "/none", "XDG_CACHE_HOME": str(tmp_path), "PYTHONPATH": str(installs["artifact"])}
    answer = run(emulator, run(sys.executable, "-Bc", unpack, env=without_go).strip(), request)
    assert json.loads(answer) == {"changed": False, "ping": "arm"}


@pytest.mark.parametrize("core", ["2.14", NEWEST])
def test_ansible_doc_shows_every_module(installs, core):
    names = [f"gopack.core.{stub.stem}" for stub in ROOT.glob("plugins/modules/*.py")]
    env = {"ANSIBLE_COLLECTIONS_PATH": str(installs["artifact"])}
    shown = json.loads(run(core_bin(core) / "ansible-doc", "--json", *names, env=env))
    assert sorted(shown) == sorted(names)
    assert all(page["doc"]["options"] and page["return"] and page["examples"] for page in shown.values())
    assert run(core_bin(core) / "ansible-doc", *names, env=env).count("EXAMPLES:") == len(names)


def test_a_stub_that_is_run_says_why_it_should_not_be():
    ran = subprocess.run(["python3", ROOT / "plugins/modules/systemd.py"], capture_output=True, check=False)
    assert "action plugin" in json.loads(ran.stdout)["msg"]


MARKS = {
    ("artifact", NEWEST, True, "core"): [pytest.mark.versions],
    ("git", "2.14", True, "core"): [],
}
EVERY = itertools.product(("artifact", "git"), ("2.14", NEWEST), (False, True), ("root", "core"))


@pytest.mark.parametrize(
    ("origin", "core", "pipelining", "user"),
    [pytest.param(*case, marks=MARKS.get(case, pytest.mark.long)) for case in EVERY],
)
def test_the_example_runs(lab, installs, controller_cache, origin, core, pipelining, user):
    def play(name, *more):
        env = {"ANSIBLE_COLLECTIONS_PATH": str(installs[origin]), **controller_cache}
        playbook = installs[origin] / INSTALLED / "examples" / name
        more = [*more, "--become"] if user == "core" else more
        return lab.playbook(playbook, "--limit", user, *more, core=core, pipelining=pipelining, env=env)

    assert not lab.succeeds("ls /usr/bin/python* /usr/local/bin/python* 2>/dev/null | grep .")
    if lab.succeeds("podman network exists example"):
        # `make demo` leaves what it made.
        play("remove.yml")
    try:
        first = play("site.yml")
        assert first.outcomes == ["changed"] * 7
        assert "DEPRECATION" not in first.output
        assert play("site.yml").outcomes == ["ok"] * 7
        container = json.loads(lab.sh("podman container inspect example-web"))[0]
        assert container["State"]["Running"]
        assert "web" in container["NetworkSettings"]["Networks"]["example"]["Aliases"]
        infra = lab.sh("podman pod inspect example-pod --format '{{.InfraContainerID}}'")
        assert '"IPAddress": "10.99.0.220"' in lab.sh(f"podman container inspect {infra}")
        assert lab.sh("systemctl is-active example; systemctl is-enabled example").split() == ["active", "enabled"]
        client = lxd.client(first["Add an LXD remote"]["config_dir"])
        lab.sh(f"{client} list example:")
    finally:
        removed = play("remove.yml")
    assert removed.outcomes == ["changed"] * 6
    assert not lab.succeeds(f"podman network exists example || systemctl is-active example || {client} list example:")
    assert "example" not in [entry["name"] for entry in lxd.trusted(lab).values()]


@pytest.mark.parametrize("origin", ["artifact", "git"])
def test_getting_started_works_word_for_word(lab, source, artifact, controller_cache, tmp_path, origin):
    _, *steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides/getting-started.md").read_text(), re.S)
    lab.sh("useradd -m newcomer && cp -r /root/.ssh /home/newcomer/ && chown -R newcomer: /home/newcomer")
    env = {
        **controller_cache,
        "COLLECTION": str(artifact) if origin == "artifact" else f"git+file://{source}",
        "HOST": f"newcomer@{ADDRESS}",
        "HOME": str(tmp_path),
        "GOPATH": run("go", "env", "GOPATH").strip(),
        "PATH": lab.ansible_env()["PATH"],
        "ANSIBLE_SSH_CONTROL_PATH_DIR": str(lab.scratch / "cp"),
        "ANSIBLE_PRIVATE_KEY_FILE": str(KEY),
        "ANSIBLE_SSH_COMMON_ARGS": " ".join(SSH_OPTIONS),
    }
    try:
        ran = lab.controller(["sh", "-ec", "".join(steps)], env, cwd=tmp_path, text=True)
        left = lab.sh("find /home/newcomer -name hello -o -name gopack")
    finally:
        lab.sh("pkill -9 -u newcomer; for try in 1 2 3 4 5; do userdel -rf newcomer && break; sleep 1; done")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert '"ping": "pong"' in ran.stdout and "Verdict: Runs with no Python on the host" in ran.stdout
    assert re.findall(r"myhost +: ok=\d+ +changed=(\d+)", ran.stdout) == ["2", "0", "1"]
    assert left == ""


def test_a_build_from_git_is_the_shipped_binary(lab, installs, controller_cache, tmp_path):
    task = [{"gopack.core.systemd": {"name": "dbus.service"}}]
    env = {"ANSIBLE_COLLECTIONS_PATH": str(installs["git"]), **controller_cache, "XDG_CACHE_HOME": str(tmp_path)}
    assert not (installs["git"] / INSTALLED / "bin").exists()
    assert lab.play(task, host="root,core", env=env).output.count("building the binary") == 1
    (built,) = tmp_path.glob("gopack-build/*/*/gopack")
    assert built.read_bytes() == (installs["artifact"] / INSTALLED / "bin" / built.parent.name / "gopack").read_bytes()


def test_without_go_a_git_install_says_so(lab, installs, tmp_path):
    folders = [folder for folder in lab.ansible_env()["PATH"].split(":") if not shutil.which("go", path=folder)]
    env = {"ANSIBLE_COLLECTIONS_PATH": str(installs["git"]), "XDG_CACHE_HOME": str(tmp_path), "PATH": ":".join(folders)}
    outcome = lab.play([{"gopack.core.systemd": {"name": "dbus.service"}}], env=env, must_pass=False)
    assert "Go is needed on the controller" in outcome[0]["msg"]
