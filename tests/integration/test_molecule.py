"""`molecule test` for each engine, the manual's walk-through, and scenarios that go wrong."""

import re
import shutil
import subprocess

import pytest
import yaml
from harness import lxd
from harness.lab import ADDRESS, KEY, SSH_OPTIONS
from harness.tools import CORES, DEFAULT_CORE, NEWEST, ROOT, core_bin, unavailable

pytestmark = pytest.mark.engines

SCENARIOS = ROOT / "extensions/molecule"
LISTINGS = {"podman": "podman ps -a --format {{.Names}}", "docker": "docker ps -a --format {{.Names}}"}
LISTINGS["lxd"] = f"{lxd.CLIENT} list -cn -fcsv"


@pytest.fixture
def molecule(lab, tmp_path):
    program = core_bin("2.20") / "molecule"
    if not program.exists():
        unavailable("molecule is not installed: it needs micromamba")

    def run(project, *arguments):
        env = {
            **lab.ansible_env(),
            "GOPACK_SSH_HOST": f"root@{ADDRESS}",
            "ANSIBLE_PRIVATE_KEY_FILE": str(KEY),
            "ANSIBLE_SSH_COMMON_ARGS": " ".join(SSH_OPTIONS),
            "MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path / "ephemeral"),
            "NO_COLOR": "1",
        }
        if DEFAULT_CORE == NEWEST:
            # Molecule is installed with another core, and wants to import the one that it finds on PATH.
            env["PYTHONPATH"] = str(core_bin().parent / "core")
        del env["ANSIBLE_INVENTORY"]
        ran = lab.controller([program, *arguments], env, cwd=project, text=True)
        return ran.returncode, ran.stdout + ran.stderr

    return run


def instances(lab, engine):
    return lab.sh(LISTINGS[engine]).split()


def manual_files():
    """The files that the manual shows, by their path in the role."""
    return dict(
        re.findall(
            r"^`([\w/]+\.yml)`[^\n]*\n\n```yaml\n(.*?)```", (ROOT / "docs/guides/molecule.md").read_text(), re.M | re.S
        )
    )


def test_the_manual_shows_the_files_that_are_run():
    ours = {f"molecule/{path.relative_to(SCENARIOS)}": path for path in SCENARIOS.glob("*/*.yml")}
    ours["tasks/main.yml"] = SCENARIOS / "roles/heartbeat/tasks/main.yml"
    assert manual_files() == {name: path.read_text() for name, path in ours.items()}


@pytest.mark.versions
@pytest.mark.parametrize("engine", LISTINGS)
def test_the_manuals_role_passes(lab, molecule, tmp_path, engine):
    role = tmp_path / "heartbeat"
    for name, content in manual_files().items():
        (role / name).parent.mkdir(parents=True, exist_ok=True)
        (role / name).write_text(content.replace("engine: lxd", f"engine: {lxd.ENGINE}"))
    status, output = molecule(role, "test", "-s", engine)
    assert status == 0, output
    # Molecule passes over a playbook that it cannot find, and a play that matches no host.
    for task, outcomes in [
        ("heartbeat : Run it", ["changed", "ok"]),
        ("See that the service has written its file", ["ok"]),
    ]:
        assert re.findall(rf"TASK \[{task}\].*\n(\w+): \[heartbeat-{engine}\]", output) == outcomes, output
    assert f"heartbeat-{engine}" not in instances(lab, engine)


@pytest.mark.long
def test_the_scenarios_run_from_the_checkout(lab, molecule):
    status, output = molecule(lab.build.root, "test", "-s", "docker")
    assert status == 0, output
    assert "changed: [heartbeat-docker]" in output


@pytest.mark.long
@pytest.mark.parametrize("core", CORES)
def test_an_engine_that_the_controller_reaches_itself(lab, tmp_path, core):
    """Molecule needs a new ansible-core, so this gives the playbooks what it would."""
    socket, control = tmp_path / "docker.sock", tmp_path / "control"
    ssh = ["ssh", "-i", KEY, *SSH_OPTIONS, f"-S{control}", f"root@{ADDRESS}"]
    forward = [*ssh, "-MNf", f"-L{socket}:/var/run/docker.sock"]
    lab.controller(forward, capture_output=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    variables = {
        "molecule_yml": {
            "platforms": [busybox("dk-local", "docker", docker_host=f"unix://{socket}", labels={"a": "b"})]
        },
        "molecule_ephemeral_directory": str(tmp_path),
        "molecule_scenario_directory": str(tmp_path),
    }
    (tmp_path / "inventory").mkdir()
    (tmp_path / "inventory/a.yml").write_text(yaml.safe_dump({"all": {"hosts": {"dk-local": {}}, "vars": variables}}))
    options = {"core": core, "env": {"ANSIBLE_INVENTORY": str(tmp_path / "inventory")}}
    try:
        lab.playbook(SCENARIOS / "podman/create.yml", **options)
        assert lab.play([{"command": "hostname"}], host="all", **options)[0]["stdout"] == "dk-local"
    finally:
        lab.playbook(SCENARIOS / "podman/destroy.yml", **options)
        lab.controller([*ssh, "-Oexit"])
    assert "dk-local" not in instances(lab, "docker")


def project_with(tmp_path, platforms):
    scenario = tmp_path / "role/molecule/default"
    shutil.copytree(SCENARIOS / "podman", scenario)
    (scenario / "molecule.yml").write_text(yaml.safe_dump({"prerun": False, "platforms": platforms}))
    return tmp_path / "role"


def busybox(name, engine, **keys):
    return {"name": name, "engine": engine, "image": "localhost/bb", **keys}


def test_destroy_cleans_up_after_a_create_that_failed(lab, molecule, tmp_path):
    project = project_with(
        tmp_path,
        [
            busybox("dk-m-good", "podman"),
            busybox("dk-m-key", "docker", volums=["/data"]),
            busybox("dk-m-image", "docker", image="localhost/dk-missing", pull="never"),
            busybox("dk-m-port", "docker", published_ports=["22:22"]),
            busybox("dk-m-fine", "docker"),
        ],
    )
    status, output = molecule(project, "create")
    made = instances(lab, "podman") + instances(lab, "docker")
    assert molecule(project, "destroy")[0] == 0
    assert status != 0
    for cause in (
        "volums; did you mean volumes?",
        "localhost/dk-missing is not on this host",
        "address already in use",
    ):
        assert cause in output, output
    assert {name for name in made if name.startswith("dk-m-")} == {"dk-m-good", "dk-m-fine"}
    assert not [name for name in instances(lab, "podman") + instances(lab, "docker") if name.startswith("dk-m-")]


@pytest.mark.parametrize(
    ("engine", "make", "remove"),
    [
        ("docker", "docker create --name dk-taken localhost/bb", "docker rm dk-taken"),
        pytest.param(
            "podman", "podman create --name dk-taken localhost/bb", "podman rm dk-taken", marks=pytest.mark.long
        ),
        pytest.param(
            "lxd", f"{lxd.CLIENT} init --empty dk-taken", f"{lxd.CLIENT} delete dk-taken", marks=pytest.mark.long
        ),
    ],
)
def test_another_container_of_the_same_name_is_left_alone(lab, molecule, tmp_path, engine, make, remove):
    project = project_with(tmp_path, [busybox("dk-taken", engine)])
    lab.sh(make)
    try:
        status, output = molecule(project, "create")
        assert molecule(project, "destroy")[0] == 0
    finally:
        lab.sh(remove)
    assert status != 0
    assert "The name dk-taken is taken" in output


@pytest.mark.long
@pytest.mark.parametrize(
    ("platform", "cause"),
    [
        (busybox("dk-m", "rkt"), "Those without: dk-m"),
        ({"name": "dk-m", "engine": "lxd"}, "must have an image"),
        (busybox("dk-m", "docker", docker_host="unix:///tmp/dk-none.sock"), "cannot reach the Docker daemon"),
    ],
)
def test_a_bad_platform_is_named(molecule, tmp_path, platform, cause):
    status, output = molecule(project_with(tmp_path, [platform]), "create")
    assert status != 0
    assert cause in output, output
