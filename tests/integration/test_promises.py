"""The two promises, held against each release as it is built from the history.

1. A playbook that was written for a release keeps working: none of its names is gone.
2. What a release made is recognised as unchanged, work that it left half done is finished or undone, and all of it
   can be removed.

These tests give the two builds tasks and look at the host. They know nothing of how today's code keeps its notes.
"""

import contextlib
import json
import subprocess

import pytest
import yaml
from harness import interface
from harness.build import build_commit
from harness.killer import kill_after_podman, kill_when, step_killer
from harness.lab import ADDRESS, KEY, SSH_OPTIONS, Lab, outcome
from harness.lxd import PASSWORD, URL, lxc, revoke, tiny_image
from harness.podman import PODMAN5
from harness.units import INSTALL, SLEEPS

pytestmark = [pytest.mark.engines, pytest.mark.plain_ssh]

# Each release's commit, and the newest ansible-core that its plugins run on.
RELEASES = {
    "e373780909031437979b603e8b2c772fdcee125c": "2.20",
}

# Everything that these tests make has "promise" in its name.
DIR = "/srv/promise"
UNIT_FOLDERS = "/etc/systemd /etc/containers/systemd ~/.config/systemd ~/.config/containers"
NOTE_FOLDERS = "/var/lib/gopack /run/gopack ~/.local/state/gopack"


@pytest.fixture(scope="module", params=RELEASES, ids=lambda commit: commit[:7])
def commit(request):
    return request.param


@pytest.fixture(scope="module")
def release(commit, tmp_path_factory):
    return build_commit(commit, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def old(release, lab):
    """The same host as `lab`, with the release's binary and collection."""
    host = Lab(release)
    lab.put(f"{DIR}/env", "FROM_FILE=1\n")
    yield host
    lab.sh(f"rm -rf {DIR}")
    host.close()


def done(host, module, args, **options):
    result = host.module(module, args, **options)
    assert not result["failed"], (module, args, result["msg"])
    return result


def test_no_name_is_gone(release, commit, build):
    before, now = (interface.names(one, RELEASES[commit]) for one in (release, build))
    one_of_each_kind = {
        "module podman_container peer containers.podman.podman_container",
        "module systemd option unit",
        "module systemd option state choice reloaded",
        "module systemd returns status_after",
        "module systemd_unit option dropins.content",
        "plugin action/install_interpreter",
        "group lxd has lxd_remote",
        "role bootstrap/main variable gopack_prefix",
        "playbook molecule_create",
        "connection gopack.core.podman option ssh_host vars gopack_ssh_host",
        "molecule key docker_host of docker",
        "flag --async-task",
    }
    assert one_of_each_kind - before == set()
    assert interface.lost(before, now) == []


def test_no_variable_is_gone(release, build):
    variables = {name for name in interface.documented_variables(release) if interface.uses_variable(release, name)}
    assert {"gopack_required", "gopack_cache_dir", "GOPACK_PYTHON"} <= variables
    assert [name for name in variables if not interface.uses_variable(build, name)] == []


def test_the_binary_answers_to_every_module_name(release, build):
    described = json.loads(subprocess.check_output([release.binary, "--describe"]))
    names = [f"gopack.core.{name}" for name in interface.plugins(release, "modules")]
    assert "gopack.core.systemd_service" in names
    for name in [*names, *described, *(peer for module in described.values() for peer in module["Peers"] or [])]:
        # Only a module that was found can refuse an option.
        request = json.dumps({"_ansible_module_name": name, "_ansible_check_mode": True, "no_such_option": 1})
        ran = subprocess.run([build.binary, "--task"], input=request, capture_output=True, text=True, check=False)
        assert "no_such_option" in json.loads(ran.stdout)["msg"], name


# Shell commands that print a line for each thing of ours. The line changes if the thing is made anew or restarted.


def listing(program, formats):
    return "; ".join(f"{program} {command} --format '{fields}'" for command, fields in formats.items())


def podman_state(program="podman"):
    formats = {
        "ps -a": "{{.Names}} {{.ID}} {{.Pid}}",
        "pod ps": "{{.Name}} {{.ID}} {{.Status}}",
        "network ls": "{{.Name}} {{.ID}} {{.Created}}",
        "volume ls": "{{.Name}} {{.CreatedAt}}",
        "secret ls": "{{.Name}} {{.ID}}",
    }
    return listing(program, formats)


def unit_state(scope="system"):
    active = f"systemctl --{scope} list-units --plain --no-legend --state=active 'promise*' | cut -d' ' -f1"
    runs = f'for unit in $({active}); do echo "$unit $(systemctl --{scope} show -P InvocationID "$unit")"; done'
    return f"{runs}; find {UNIT_FOLDERS} -path '*promise*' -printf '%p %m %i %T@\\n' 2>/dev/null"


DOCKER_STATE = """docker ps -aq -f name=promise | xargs -r docker inspect -f '{{.Name}} {{.Id}} {{.State.Pid}}'
    docker network ls --format '{{.Name}} {{.ID}}'
    docker volume ls -q -f name=promise | xargs -r docker volume inspect -f '{{.Name}} {{.CreatedAt}}'"""


def look(lab, state, user="root"):
    ran = lab.run(state, user)
    assert "rror" not in ran.stderr and "not found" not in ran.stderr, ran.stderr
    return sorted(line for line in ran.stdout.splitlines() if "promise" in line)


def notes(lab, user="root"):
    """The notes and locks that name something of ours."""
    return lab.sh(f"{{ grep -rl promise {NOTE_FOLDERS}; find {NOTE_FOLDERS} -name '*promise*'; }} 2>/dev/null; :", user)


def removal(module, args):
    """The task that removes what this one made."""
    if args.get("state") == "quadlet":
        return "systemd_unit", {"name": f"{args['name']}.{module.rpartition('_')[2]}", "state": "absent"}
    kept = ("name", "executable", "scope", "config_dir", "force_stop")
    return module, {**{key: args[key] for key in kept if key in args}, "state": "absent"}


@contextlib.contextmanager
def cleaned_up(host, tasks, user="root"):
    """Removes what a test that failed has left. A test that passed has removed it, and has checked that."""
    try:
        yield
    except BaseException:
        for task in reversed(tasks):
            host.module(*removal(*task), user=user)
        raise


def assert_removable(lab, tasks, state, user="root"):
    for task in reversed(tasks):
        assert done(lab, *removal(*task), user=user)["changed"], task
    assert (look(lab, state, user), notes(lab, user)) == ([], "")


def assert_adopted(old, lab, tasks, state, user="root"):
    """The release does the tasks. Today's code must find nothing to do, and answer with the same keys."""
    for task in tasks:
        assert done(old, *task, user=user)["changed"], task
    repeats = [done(old, *task, user=user) for task in tasks]
    before = look(lab, state, user)
    assert [args["name"] for _, args in tasks if not any(args["name"] in line for line in before)] == []
    for task, repeat in zip(tasks, repeats):
        for check in (True, False):
            result = done(lab, *task, user=user, check=check, diff=True)
            assert not result["changed"], (task, result.get("diff"))
        assert repeat.keys() - result.keys() - {"warnings"} == set(), task
    assert look(lab, state, user) == before


CONTAINER = {"name": "promise-c", "image": "localhost/bb", "command": ["sleep", "1d"], "stop_signal": 9}
MANY_OPTIONS = {
    "env": {"A": "two words", "B": '50% "$HOME" é'},
    "env_file": f"{DIR}/env",
    "labels": {"a": "b c"},
    "volumes": ["promise-v:/data", f"{DIR}:/host:ro"],
    "hostname": "web",
    "user": "0:0",
    "cap_drop": ["CHOWN"],
    "etc_hosts": {"db": "10.49.0.3"},
    "restart_policy": "on-failure",
    "stop_timeout": 1,
}


def podman_tasks(program):
    own = {"network": "promise-n", "secrets": ["promise-s"], "publish": ["127.0.0.1:18490:80"], "healthcheck": "true"}
    tasks = [
        ("podman_network", {"name": "promise-n", "subnet": "10.49.0.0/24", "disable_dns": True}),
        ("podman_volume", {"name": "promise-v", "label": {"a": "b c"}}),
        ("podman_secret", {"name": "promise-s", "data": "line one\nline two"}),
        ("podman_container", {**CONTAINER, **MANY_OPTIONS, **own}),
        ("podman_pod", {"name": "promise-p", "state": "started", "label": {"a": "b c"}, "network": "promise-n"}),
        ("containers.podman.podman_container", {**CONTAINER, "name": "promise-member", "pod": "promise-p"}),
        ("podman_container", {**CONTAINER, "name": "promise-idle", "state": "created"}),
    ]
    return [(module, {**args, "executable": program}) for module, args in tasks]


def docker_tasks():
    own = {"networks": [{"name": "promise-n", "aliases": ["w"]}], "ports": ["127.0.0.1:18491:80"]}
    return [
        ("docker_network", {"name": "promise-n", "ipam_config": [{"subnet": "10.49.1.0/24"}], "labels": {"a": "b"}}),
        ("docker_volume", {"name": "promise-v", "labels": {"a": "b c"}}),
        ("docker_container", {**CONTAINER, **MANY_OPTIONS, **own}),
        ("community.docker.docker_container", {**CONTAINER, "name": "promise-idle", "state": "present"}),
    ]


def unit_tasks(scope):
    dropins = [{"name": "nice", "content": "[Service]\nNice=3\n"}]
    service = SLEEPS + "[Install]\nWantedBy=default.target\n"
    tasks = [{"name": "promise-u.service", "content": service, "dropins": dropins, "enabled": True}]
    if scope != "global":
        timer = "[Timer]\nOnCalendar=2099-01-01\nUnit=promise-u.service\n"
        tasks = [{**task, "state": "started"} for task in (*tasks, {"name": "promise-t.timer", "content": timer})]
    return [("systemd_unit", {**task, "scope": scope, "settle_time": 0}) for task in tasks]


def quadlet_tasks():
    quadlet = {"state": "quadlet", "quadlet_state": "started", "executable": PODMAN5}
    container = {**CONTAINER, **quadlet, "network": "none", "settle_time": 0}
    at_boot = {"restart_policy": "always", "quadlet_options": ["[Install]", "WantedBy=default.target"]}
    by_hand = "[Container]\nImage=localhost/bb\nExec=sleep 1d\nNetwork=none\nStopTimeout=0\n"
    return [
        ("podman_network", {**quadlet, "name": "promise-n", "subnet": "10.49.2.0/24"}),
        ("podman_volume", {**quadlet, "name": "promise-v", "label": {"a": "b c"}}),
        ("podman_pod", {**quadlet, "name": "promise-p", "network": "none"}),
        ("podman_container", {**container, **MANY_OPTIONS, **at_boot}),
        ("containers.podman.podman_container", {**container, **at_boot, "name": "promise-peer"}),
        ("systemd_unit", {"name": "promise-q.container", "content": by_hand, "state": "started"}),
    ]


@pytest.mark.parametrize(
    ("tasks", "state", "user"),
    [
        pytest.param(podman_tasks("podman"), podman_state(), "root", id="podman", marks=pytest.mark.versions),
        pytest.param(podman_tasks("podman"), podman_state(), "core", id="rootless", marks=pytest.mark.long),
        pytest.param(docker_tasks(), DOCKER_STATE, "root", id="docker", marks=pytest.mark.versions),
        pytest.param(unit_tasks("system"), unit_state(), "root", id="system-units"),
        pytest.param(unit_tasks("user"), unit_state("user"), "core", id="user-units"),
        pytest.param(unit_tasks("global"), unit_state(), "root", id="global-units"),
    ],
)
def test_what_the_release_made_is_unchanged_and_can_be_removed(old, lab, tasks, state, user):
    with cleaned_up(old, tasks, user):
        assert_adopted(old, lab, tasks, state, user)
        assert_removable(lab, tasks, state, user)


def test_running_quadlets(old, lab):
    lab.need_podman5()
    tasks, containers = quadlet_tasks(), listing(PODMAN5, {"ps -a": "{{.Names}} {{.ID}} {{.Pid}}"})
    try:
        with cleaned_up(old, tasks):
            assert_adopted(old, lab, tasks, f"{unit_state()}; {containers}")
            assert_removable(lab, tasks, f"{unit_state()}; {containers}")
    finally:
        # These outlive their Quadlet files.
        lab.run(f"{PODMAN5} volume rm promise-v; {PODMAN5} network rm promise-n")


def all_results(host, requests):
    """Runs many tasks in one SSH command."""
    loop = f'while read -r request; do printf %s "$request" | {host.binary} --task; done; :'
    results = host.sh(loop, stdin="".join(f"{json.dumps(request)}\n" for request in requests)).split("\n")
    assert len(results) == len(requests)
    return [json.loads(result) for result in results]


@pytest.mark.parametrize("collection", ["gopack.core", "containers.podman"])
def test_the_quadlet_file_of_each_option(old, lab, release, collection):
    folder, requests = f"{DIR}/{collection}", []
    for kind, needed in (("container", {"image": "localhost/bb"}), ("pod", {})):
        task = {"_ansible_module_name": f"{collection}.podman_{kind}", "state": "quadlet", "quadlet_dir": folder}
        examples = yaml.safe_load(next(release.root.rglob(f"{kind}_options.yml")).read_text())
        requests += [{**task, **needed, "name": f"promise-{o}", o: row["values"][0]} for o, row in examples.items()]
    written = [request for request, result in zip(requests, all_results(old, requests)) if not result.get("failed")]
    assert len(written) > 150
    before = lab.sh(f"cd {folder} && grep -r ^ . | sort")
    results = zip(written, all_results(lab, written))
    assert [(task["name"], result) for task, result in results if result["changed"] or result.get("failed")] == []
    assert lab.sh(f"cd {folder} && grep -r ^ . | sort") == before


def test_a_quadlet_file_of_the_release_is_not_taken_for_the_peers(old, lab):
    task = {**CONTAINER, "state": "quadlet", "quadlet_dir": f"{DIR}/marked"}
    path = done(old, "podman_container", {**task, "command": ["echo", "a", "b"]})["quadlet_path"]
    # For this command containers.podman writes the file that is there, and a file of the peer's would be kept.
    assert done(lab, "podman_container", {**task, "command": ["echo", "a b"]})["changed"]
    assert 'Exec=echo "a b"' in lab.sh(f"cat {path}")


@pytest.mark.only_on("bookworm")
def test_lxd(old, lab):
    config = f"{DIR}/lxc"
    remote = {"url": URL, "password": PASSWORD, "accept_certificate": True, "config_dir": config}
    instance = {"source": {"type": "none"}, "state": "stopped", "profiles": ["default", "promise-profile"]}
    tasks = [
        ("lxd_remote", {**remote, "name": "promise-r"}),
        ("lxd_project", {"name": "promise-project", "config": {"user.a": "b c"}}),
        ("lxd_profile", {"name": "promise-profile", "config": {"user.a": "b c"}}),
        ("lxd_container", {**instance, "name": "promise-i", "config": {"user.a": "b c"}}),
    ]
    state = f"""exec </dev/null; lxc project list -fcsv; lxc profile list -fcsv; lxc list -fcsv -cn,volatile.uuid,s
        LXD_CONF={config} lxc remote list -fcsv"""
    keys = f"cat {config}/client.crt {config}/client.key"
    try:
        with cleaned_up(old, tasks):
            done(old, "lxd_remote", {**remote, "name": "first"})
            before = lab.sh(keys)
            assert_adopted(old, lab, tasks, state)
            assert "promise-i" in lab.sh(f"LXD_CONF={config} lxc list promise-r: </dev/null")
            assert_removable(lab, tasks, state)
            assert lab.sh(keys) == before and lab.sh(f"ls {config}/servercerts") == "first.crt"
    finally:
        revoke(lab, lab.sh(f"cat {config}/client.crt", check=False))


@pytest.mark.only_on("bookworm")
def test_molecule_instances(old, lab, commit, tmp_path):
    """Gives the playbooks what molecule would, which saves its time."""
    images = {"podman": "localhost/bb", "docker": "localhost/bb", "lxd": "promise-image"}
    platforms = [{"name": f"promise-{engine}", "engine": engine, "image": image} for engine, image in images.items()]
    names = [platform["name"] for platform in platforms]
    variables = {
        "molecule_yml": {"platforms": platforms},
        "molecule_ephemeral_directory": str(tmp_path),
        "molecule_scenario_directory": str(tmp_path),
    }
    (tmp_path / "inventory").mkdir()
    inventory = {"all": {"hosts": dict.fromkeys(names), "vars": variables}}
    (tmp_path / "inventory/a.yml").write_text(yaml.safe_dump(inventory))
    env = {
        "ANSIBLE_INVENTORY": str(tmp_path / "inventory"),
        "GOPACK_SSH_HOST": f"root@{ADDRESS}",
        "ANSIBLE_PRIVATE_KEY_FILE": str(KEY),
        "ANSIBLE_SSH_COMMON_ARGS": " ".join(SSH_OPTIONS),
    }
    state = f"{podman_state()}; {DOCKER_STATE}; lxc list -fcsv -cn,volatile.uuid,p </dev/null"
    with tiny_image(lab, images["lxd"]):
        try:
            old.playbook("gopack.core.molecule_create", core=RELEASES[commit], env=env)
            before = look(lab, state)
            assert len(before) == len(names)
            # The first play reaches the instances by the inventory files and the interpreter that the release left.
            converge = lab.write_playbook([{"hosts": "all", "gather_facts": False, "tasks": [{"command": "uname"}]}])
            run = lab.playbook(converge, "gopack.core.molecule_create", env=env)
            assert [result["stdout"] for result in run[:3]] == ["Linux"] * 3
            starts = [result for result in run if result["_task"].startswith("Start it") and not result.get("skipped")]
            assert [outcome(result) for result in starts] == ["ok"] * 3
            assert look(lab, state) == before
            lab.playbook("gopack.core.molecule_destroy", env=env)
            assert look(lab, state) == []
        finally:
            lab.run("podman rm -f -t0 promise-podman; docker rm -f promise-docker")
            lxc(lab, "delete -f promise-lxd", check=False)


# The new container or unit works until the test makes this file.
BREAK = f"{DIR}/break"
# The release watches what it has started for so long that the test can kill it meanwhile.
WATCHING = {"settle_time": 600}


@pytest.mark.parametrize("then", ["finish", "undo", "undo-without-note", "remove"])
@pytest.mark.parametrize("engine", ["podman", "docker"])
def test_a_replacement_that_was_cut_off(old, lab, engine, then):
    module, state = f"{engine}_container", {"podman": podman_state(), "docker": DOCKER_STATE}[engine]
    first = {**CONTAINER, "volumes": [f"{DIR}:{DIR}"], "settle_time": 0}
    second = {**first, "command": ["sh", "-c", f"until test -e {BREAK}; do sleep 0.1; done; exit 3"]}
    identify = f"{engine} inspect -f '{{{{.Id}}}} {{{{.State.Running}}}}' promise-c"
    lab.sh(f"rm -f {BREAK}")
    with cleaned_up(old, [(module, first)]):
        done(old, module, first)
        lab.sh(f"{engine} exec promise-c touch /tmp/mine")
        first_id = lab.sh(identify).split()[0]
        kill_when(old, module, {**second, **WATCHING}, f"{identify} | grep -v {first_id} | grep true")
        assert len(look(lab, state)) == 2, "the old container is set aside, and the new one is on trial"

        if then == "finish":
            on_trial = lab.sh(identify)
            assert [outcome(lab.module(module, second)) for _ in "12"] == ["changed", "ok"]
            assert (lab.sh(identify), len(look(lab, state))) == (on_trial, 1)
        elif then != "remove":
            lab.sh(f"touch {BREAK}; {engine} wait promise-c")
            if then == "undo-without-note":
                # A reboot empties /run.
                lab.sh(f"grep -rl {first_id} /run/gopack | xargs -r rm")
                done(lab, module, first)
            else:
                assert outcome(lab.module(module, {**second, "settle_time": 30})) == "failed"
            assert (lab.sh(identify), len(look(lab, state))) == (f"{first_id} true", 1)
            assert lab.sh(f"{engine} exec promise-c ls /tmp") == "mine"
        assert_removable(lab, [(module, first)], state)


@pytest.mark.parametrize("then", ["finish", "undo", "remove"])
def test_a_unit_installation_that_was_cut_off(old, lab, then):
    def unit(content, dropin):
        dropins = [{"name": dropin, "content": "[Service]\nNice=3\n"}]
        return {"name": "promise-u", "content": content, "dropins": dropins, "state": "started", "enabled": True}

    first = unit(SLEEPS + INSTALL, "first")
    second = unit(f"{SLEEPS.replace('1d', '2d')}ExecStartPre=test ! -e {BREAK}\n{INSTALL}", "second")
    path, command = "/etc/systemd/system/promise-u.service", "ps -ww -o args= $(systemctl show -P MainPID promise-u)"
    lab.sh(f"rm -f {BREAK}")
    with cleaned_up(old, [("systemd_unit", first)]):
        done(old, "systemd_unit", first)
        kill_when(old, "systemd_unit", {**second, **WATCHING}, f"{command} | grep 2d")

        if then == "finish":
            assert [outcome(lab.module("systemd_unit", second)) for _ in "12"] == ["changed", "ok"]
            assert (lab.sh(command), lab.sh(f"ls -A {path}.d")) == ("/bin/sleep 2d", "second.conf")
        elif then == "undo":
            # Only the release's note still has the first content.
            lab.sh(f"touch {BREAK}")
            assert outcome(lab.module("systemd_unit", second)) == "failed"
            assert (lab.run(f"cat {path}").stdout, lab.sh(f"ls -A {path}.d")) == (first["content"], "first.conf")
            assert (lab.sh(command), outcome(lab.module("systemd_unit", first))) == ("/bin/sleep 1d", "ok")
        assert_removable(lab, [("systemd_unit", first)], unit_state())


def test_a_docker_network_replacement_that_was_cut_off(old, lab):
    first = {"name": "promise-n", "ipam_config": [{"subnet": "10.49.1.0/24"}], "labels": {"v": "1"}}
    second = {**first, "labels": {"v": "2"}}
    member = {**CONTAINER, "networks": [{"name": "promise-n", "ipv4_address": "10.49.1.7"}]}
    tasks = [("docker_network", first), ("docker_container", member)]
    request = json.dumps({**second, "_ansible_module_name": "docker_network"})
    with cleaned_up(old, tasks), step_killer(lab) as killer:
        for task in tasks:
            done(old, *task)
        # The kill comes later each time, until the network is gone and only the release's note knows its member.
        step = 0
        while lab.succeeds("docker network inspect promise-n"):
            done(old, "docker_network", first)
            step += 1
            assert killer(step, f"{old.binary} --task", request) == step
        assert [outcome(lab.module("docker_network", second)) for _ in "12"] == ["changed", "ok"]
        assert lab.sh("docker network ls -f name=promise-n --format '{{.Labels}}'") == "v=2"
        assert "10.49.1.7/24" in lab.sh("docker exec promise-c ip address")
        assert_removable(lab, tasks, DOCKER_STATE)


def test_a_podman_network_replacement_that_was_cut_off(old, lab):
    first = {"name": "promise-n", "subnet": "10.49.0.0/24", "disable_dns": True}
    second = {**first, "internal": True}
    tasks = [("podman_network", first), ("podman_container", {**CONTAINER, "network": "promise-n", "ip": "10.49.0.7"})]
    with cleaned_up(old, tasks):
        for task in tasks:
            done(old, *task)
        kill_after_podman(old, "podman_network", {**second, "recreate": True}, "network create")
        assert "10.49.0.7" not in lab.sh("podman exec promise-c ip address")
        assert [outcome(lab.module("podman_network", second)) for _ in "12"] == ["changed", "ok"]
        assert "10.49.0.7/24" in lab.sh("podman exec promise-c ip address")
        assert_removable(lab, tasks, podman_state())


def test_a_pod_replacement_that_was_cut_off(old, lab):
    first = {"name": "promise-p", "state": "started", "network": "none", "label": {"v": "1"}}
    second = {**first, "label": {"v": "2"}}
    with cleaned_up(old, [("podman_pod", first)]):
        done(old, "podman_pod", first)
        kill_after_podman(old, "podman_pod", second, "pod create")
        assert len(look(lab, podman_state())) == 2, "the old pod, and the one on which the new settings are tried"
        assert [outcome(lab.module("podman_pod", second)) for _ in "12"] == ["changed", "ok"]
        assert lab.sh("podman pod ps -f name=promise --format '{{.Name}} {{.Labels.v}}'") == "promise-p 2"
        assert_removable(lab, [("podman_pod", first)], podman_state())
