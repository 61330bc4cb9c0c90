"""podman_container and podman_containers: `changed` is true to the facts."""

import pytest
from harness.lab import outcome
from harness.podman import ENGINES, PODMAN4, SYSTEM_ENGINE, Podman

pytestmark = pytest.mark.engines

NAME = "gpc-c"
BASE = {"name": NAME, "image": "localhost/bb", "command": ["sleep", "1d"], "stop_time": "0", "delete_time": "0"}


@pytest.fixture(params=ENGINES)
def podman(lab, request):
    podman = Podman(lab, request.param, "gpc-")
    yield podman
    podman.clean()


def container(podman, check=False, diff=False, module="container", **options):
    return podman.task(module, {**BASE, "settle_time": 0, **options}, check=check, diff=diff)


def outcomes(podman, *tasks):
    return [outcome(container(podman, **options)) for options in tasks]


@pytest.mark.versions
@pytest.mark.parametrize("become", [False, True], ids=["root", "become_user"])
def test_life_cycle_through_ansible(lab, become):
    def task(check=False, **options):
        return {"gopack.core.podman_container": BASE | options, "check_mode": check, "diff": True}

    podman = Podman(lab, "rootless" if become else SYSTEM_ENGINE, "gpc-")
    first, second = {"env": {"A": "abc", "B": 1}}, {"env": {"A": "ABC", "B": 1}}
    tasks = [task(True, **first), task(**first), task(**first), task(True, **second), task(**second)]
    tasks += [task(state="stopped"), task(state="stopped"), task(state="absent"), task(state="absent")]
    run = lab.play(tasks, play={"become": become, "become_user": "core"})
    assert run.outcomes == ["changed", "changed", "ok", "changed", "changed", "changed", "ok", "changed", "ok"]
    assert (run[0]["container"], run[0]["actions"]) == ({}, [f"started {NAME}"])
    assert run[1]["podman_actions"][0].startswith(f"podman run --name {NAME} ")
    assert run[1]["container"]["Id"] == run[3]["container"]["Id"] != run[4]["container"]["Id"]
    for result in run[3:5]:
        assert (result["actions"], result["reason"]) == ([f"recreated {NAME}"], "env changed")
        assert (result["diff"]["before"], result["diff"]["after"]) == ({"env": ["A=abc"]}, {"env": ["A=ABC"]})
        assert [line.split()[1] for line in result["podman_actions"]] == ["rename", "create", "stop", "start", "rm"]
    assert run[5]["podman_actions"] == [f"podman stop --time 0 {NAME}"]
    assert "A=ABC" in run[4]["container"]["Config"]["Env"]
    assert podman.names() == []


def test_options_inside_a_value(podman):
    podman.sh("network create --subnet 10.41.2.0/24 gpc-net")
    try:
        aliases = [{"network": [f"gpc-net:alias={alias}"]} for alias in ("testing", "testing", "other")]
        assert outcomes(podman, *aliases) == ["changed", "ok", "changed"]
        assert "other" in podman.inspect("container", NAME)["NetworkSettings"]["Networks"]["gpc-net"]["Aliases"]
    finally:
        podman.clean("network")


def test_a_container_made_by_hand_is_adopted(podman):
    made = podman.sh(f"run -dit --name {NAME} -eA=1 -p8190:80 --shm-size 1g localhost/bb sleep 1d")
    same = {"env": {"A": "1"}, "publish": ["8190:80"], "tty": True, "interactive": True, "shm_size": "1024m"}
    defaults = {"volume": [], "workdir": "/", "stop_signal": 15, "privileged": False, "image": "localhost/bb:latest"}
    defaults |= {"restart_policy": False, "systemd": True}
    by_hand = {**same, "publish": None, "cmd_args": ["-p", "8190:80/tcp"], "command": "sleep '1d'"}
    assert outcomes(podman, same, same | defaults, by_hand) == ["ok"] * 3
    assert podman.inspect("container", NAME)["Id"] == made


@pytest.mark.parametrize("engine", [PODMAN4, pytest.param("podman5", marks=pytest.mark.versions)])
def test_switching_to_and_from_the_peer_restarts_nothing(lab, engine):
    podman = Podman(lab, engine, "gpc-")
    options = BASE | {
        "executable": podman.executable,
        "env": {"A": "1", "B": True},
        "publish": ["8191:80"],
        "volume": ["/tmp:/host:ro"],
        "label": {"a": "b c"},
        "restart_policy": "always",
        "tty": True,
        "healthcheck": "true",
    }
    changed = options | {"label": {"a": "d"}}
    theirs, ours = "containers.podman.podman_container", "gopack.core.podman_container"
    pod = {"name": "gpc-p", "executable": podman.executable, "state": "started", "publish": ["8193:80"]}
    pod |= {"label": {"a": "b c"}, "dns": ["10.41.0.1"], "share": "net,uts", "infra": True}
    tasks = [{theirs: options}, {ours: options}, {ours: changed}, {theirs: changed}]
    tasks += [{f"{collection}.podman_pod": pod} for collection in ("containers.podman", "gopack.core")]
    try:
        run = lab.play(tasks, interpreter="python")
        assert run.outcomes == ["changed", "ok", "changed", "ok", "changed", "ok"]
        assert run[0]["container"]["State"]["StartedAt"] == run[1]["container"]["State"]["StartedAt"]
        assert run[4]["pod"]["Id"] == podman.inspect("pod", "gpc-p")["Id"]
    finally:
        podman.clean()


@pytest.mark.long
def test_a_running_command_that_the_peer_split_at_spaces_is_kept(podman):
    podman.sh(f"""run -d --name {NAME} localhost/bb env "A='1'" sleep 1d""")
    task = {"command": "env A='1' sleep 1d"}
    result = container(podman, **task)
    assert outcome(result) == "ok" and "as a list" in result["warnings"][0], result
    assert outcome(container(podman, **task, tty=True)) == "changed"
    assert podman.sh(f"exec {NAME} cat /proc/1/environ").count("A=1") == 1


@pytest.mark.long
def test_cmd_args_may_hold_flags_that_only_run_takes(podman):
    tasks = [{"cmd_args": ["-dit"], "env": {"A": number}} for number in (1, 1, 2)]
    assert outcomes(podman, *tasks) == ["changed", "ok", "changed"]


def test_real_changes(podman):
    quoted = {"command": 'sh -c "sleep 1d"'}
    assert outcomes(podman, quoted | {"cap_add": ["NET_ADMIN"]}, quoted, quoted) == ["changed", "changed", "ok"]
    assert podman.inspect("container", NAME)["State"]["Running"]
    restarts = [{"force_restart": True, "restart_time": "0", "env": {"A": text}} for text in ("1", "2")]
    assert outcomes(podman, *restarts) == ["changed", "changed"]
    # A handler that gives no more than the image restarts, and keeps the settings.
    assert container(podman, force_restart=True, restart_time="0", command=None)["actions"] == [f"restarted {NAME}"]
    assert podman.sh(f"exec {NAME} sh -c 'echo $A'") == "2"


def test_a_moved_tag(podman):
    image = {"image": "localhost/gpc-moving"}
    podman.sh("tag localhost/bb localhost/gpc-moving")
    assert outcomes(podman, image) == ["changed"]
    moved = podman.sh(f"commit -q -c LABEL=v=2 {NAME} localhost/gpc-moving")
    try:
        for result in (
            container(podman, **image, image_strict=False),
            container(podman, **image, module="containers.podman.podman_container"),
        ):
            assert outcome(result) == "ok" and "has moved" in result["warnings"][0]
        assert outcomes(podman, image, image) == ["changed", "ok"]
        assert podman.inspect("container", NAME)["Image"] == moved
    finally:
        podman.clean()
        podman.sh(f"rmi {moved}")


def test_options_that_repeat_the_image_are_no_change(podman):
    podman.sh("create --name gpc-source localhost/bb")
    changes = """-c LABEL=a=1 -c LABEL=b=2 -c EXPOSE=80 -c 'ENTRYPOINT ["/bin/env"]'"""
    image = {"image": podman.sh(f"commit -q {changes} gpc-source localhost/gpc-labelled")}
    same = image | {"label": {"a": 1}, "expose": ["80"], "entrypoint": "/bin/env"}
    try:
        assert outcomes(podman, image, same) == ["changed", "ok"]
        other = image | {"label": {"a": 2}, "expose": ["81"], "entrypoint": "/bin/time"}
        assert container(podman, check=True, **other)["reason"] == "entrypoint, expose, label changed"
        assert outcomes(podman, same | {"recreate": True}, image) == ["changed", "ok"]
    finally:
        podman.clean()
        podman.sh("rmi localhost/gpc-labelled")


@pytest.mark.only_on("forky")
def test_rootless_with_pasta_and_a_timed_health_check(lab):
    podman = Podman(lab, "rootless", "gpc-")
    task = {
        "state": "healthy",
        "command": ["sh", "-c", "echo hi >/index.html; exec httpd -f -h /"],
        "publish": ["8194:80"],
        "healthcheck": "wget -qO- http://127.0.0.1/",
        "healthcheck_interval": "1s",
        "healthcheck_retries": 30,
    }
    fetch = "exec 3<>/dev/tcp/127.0.0.1/8194; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
    try:
        assert outcomes(podman, task, task, task | {"network": ["pasta"]}) == ["changed", "ok", "ok"]
        made = podman.inspect("container", NAME)
        assert made["HostConfig"]["NetworkMode"] == "pasta"
        assert made["Id"] in lab.sh("systemctl --user list-timers --all --full", "core")
        result = container(podman, **task | {"healthcheck": "false", "healthcheck_retries": 2})
        assert result["failed"] and "unhealthy" in result["msg"], result
        assert container(podman, **task)["container"]["Id"] == made["Id"]
        assert outcomes(podman, task | {"env": {"A": "2"}}) == ["changed"]
        assert lab.sh("timeout 30 bash", stdin=fetch).endswith("hi")
    finally:
        podman.clean()


@pytest.mark.long
def test_pulls(lab, podman):
    address = "127.0.0.1:8195"
    config = f"version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{address}'}}\n"
    lab.put("/tmp/gpc-registry.yml", config)
    lab.sh("systemd-run --collect -u gpc-registry docker-registry serve /tmp/gpc-registry.yml")
    task = {"image": f"{address}/gpc", "tls_verify": False}
    pulled = f"pulled image {address}/gpc"

    def publish(label):
        made = podman.sh(f"commit -q -c LABEL=v={label} gpc-source")
        podman.sh(f"push --tls-verify=false {made} {address}/gpc && {podman.executable} rmi {made}")
        return made

    images = []
    try:
        lab.sh("timeout 60 bash -c 'until : </dev/tcp/127.0.0.1/8195; do sleep 0.1; done'")
        podman.sh("create --name gpc-source localhost/bb")
        images.append(publish(1))
        assert container(podman, **task, check=True)["actions"] == [pulled, f"started {NAME}"]
        assert not lab.succeeds(f"{podman.executable} image exists {address}/gpc", podman.user)
        assert container(podman, **task)["actions"] == [pulled, f"started {NAME}"]
        assert outcomes(podman, task | {"pull": "always"}) == ["ok"]
        images.append(publish(2))
        assert outcomes(podman, task) == ["ok"]
        assert container(podman, **task, pull="always")["actions"] == [pulled, f"recreated {NAME}"]
        result = container(podman, **task | {"image": f"{address}/gpc:none"})
        assert result["failed"] and "cannot pull" in result["msg"]
        assert (result["container"]["Image"], result["container"]["State"]["Running"]) == (images[1], True)
    finally:
        podman.clean()
        podman.sh(f"rmi {' '.join(images)}", check=False)
        lab.sh("systemctl stop gpc-registry; rm /tmp/gpc-registry.yml")


def test_an_edited_env_file(lab, podman):
    path = f"/tmp/gpc-{podman.user}.env"

    def after_writing(content):
        lab.put(path, content, user=podman.user)
        return container(podman, env_file=[path], env={"C": "task"}, state="created", diff=True)

    first = b'A=hunter2\r\n# note\r\n  B="caf\xe9" \r\nC=file\r\nHOME'
    assert [outcome(after_writing(text)) for text in (first, b"# new note\n" + first)] == ["changed", "ok"]
    edited = after_writing(b"A=hunter3\nB=2\n")
    assert edited["reason"] == "env_file changed" and "hunter" not in str(edited["diff"])
    assert [outcome(after_writing(b"A=hunter3\n")) for _ in range(2)] == ["changed", "ok"]
    assert not any(entry.startswith("B=") for entry in podman.inspect("container", NAME)["Config"]["Env"])
    # Podman sets these too, but not to these values.
    for line in (b"TERM=vt100", b"TZ=UTC"):
        assert [outcome(after_writing(b"A=hunter3\n" + end)) for end in (line, b"")] == ["changed", "changed"]
    lab.sh(f"rm {path}")


def test_an_edited_label_file(lab, podman):
    path = f"/tmp/gpc-{podman.user}.labels"

    def after_writing(content):
        lab.put(path, content, user=podman.user)
        return outcome(container(podman, label_file=path, state="created"))

    contents = ["a=1\nb=2\n", "# note\r\nb=2\r\na=1", "a=1\nb=3\n", "a=1\n"]
    assert [after_writing(content) for content in contents] == ["changed", "ok", "changed", "changed"]
    assert "b" not in podman.inspect("container", NAME)["Config"]["Labels"]
    lab.sh(f"rm {path}")


@pytest.mark.versions
@pytest.mark.parametrize(
    ("use", "read"), [("gpc-s", "cat /run/secrets/gpc-s"), ("gpc-s,type=env,target=S", "echo $S")], ids=["file", "env"]
)
def test_a_replaced_secret(podman, use, read):
    def with_secret(data):
        podman.sh("secret rm gpc-s", check=False)
        podman.sh("secret create gpc-s -", stdin=data)
        result = container(podman, secrets=[use], diff=True)
        assert data not in str(result)
        return outcome(result)

    try:
        assert [with_secret(data) for data in ("hunter2", "hunter2", "hunter3")] == ["changed", "ok", "changed"]
        assert podman.sh(f"exec {NAME} sh -c '{read}'") == "hunter3"
    finally:
        podman.clean("secret")


@pytest.mark.versions
def test_a_container_made_through_the_api_is_judged_by_inspect(lab):
    podman = Podman(lab, SYSTEM_ENGINE, "gpc-")
    # Docker's client sends no command line.
    docker = "docker -H unix:///tmp/gpc.sock"
    lab.sh(f"""podman system service -t 0 unix:///tmp/gpc.sock >/dev/null 2>&1 </dev/null &
        trap "kill $!; wait" EXIT
        timeout 60 sh -c 'until {docker} version; do sleep 0.1; done'
        {docker} create --name {NAME} -e A=1 -p 8192:80 localhost/bb sleep 1d""")
    try:
        same = {"state": "created", "env": {"A": "1"}, "publish": ["8192:80"], "umask": "0022", "timezone": "local"}
        result = container(podman, **same)
        assert outcome(result) == "ok" and "Not compared: timezone" in result["warnings"][0]
        result = container(podman, check=True, **same | {"env": {"A": "2"}, "publish": None})
        assert result["reason"] == "env, publish changed"
    finally:
        podman.clean()
        lab.sh("rm -f /tmp/gpc.sock")


def test_no_change_takes_a_fixed_number_of_processes(lab, podman):
    spy, log = f"/tmp/gpc-spy-{podman.user}", f"/tmp/gpc-spy-{podman.user}.log"
    lab.put(spy, f'#!/bin/sh\necho "$1" >>{log}\nexec {podman.executable} "$@"\n', "755", podman.user)
    podman.sh("secret create gpc-s -", stdin="data")
    items = [BASE | {"name": f"gpc-{i}", "state": "created", "secrets": ["gpc-s"], "executable": spy} for i in range(3)]
    try:
        made = lab.module("podman_containers", {"containers": items}, user=podman.user)
        assert made["actions"] == [f"created gpc-{i}" for i in range(3)]
        # A batch lists the containers that were set aside, since asking for each by name takes quadratic time.
        for module, args, processes in (
            ("podman_containers", {"containers": items}, ["inspect", "ps", "secret"]),
            ("podman_container", items[0], ["inspect", "secret"]),
        ):
            lab.sh(f"rm {log}")
            assert outcome(lab.module(module, args, user=podman.user)) == "ok"
            assert sorted(lab.sh(f"cat {log}").split()) == processes
        assert [item["Name"] for item in made["containers"]] == podman.names()
    finally:
        podman.clean("secret")
        lab.sh(f"rm -f {spy} {log}")


def test_a_name_is_not_taken_for_the_start_of_an_id(podman):
    made = podman.sh(f"create --name {NAME} localhost/bb")
    for length in (1, 6):
        assert outcome(container(podman, name=made[:length], state="absent", check=True)) == "ok"


def test_a_job_in_the_foreground_returns_its_output(podman):
    result = container(podman, detach=False, rm=True, command=["sh", "-c", "echo done"])
    assert (outcome(result), result["stdout"], podman.names()) == ("changed", "done\n", [])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        pytest.param({"name": "--all"}, "cannot be the name", marks=pytest.mark.long),
        pytest.param({"image": "--privileged"}, "begins with a dash", marks=pytest.mark.long),
        pytest.param({"image": None}, "without `image`", marks=pytest.mark.long),
        ({"image": "localhost/gpc-none", "pull": "never"}, "gpc-none"),
        pytest.param({"command": "echo it's"}, "no closing quotation", marks=pytest.mark.long),
        pytest.param({"cmd_args": ["--rm", "stray"]}, "whole flags", marks=pytest.mark.long),
        ({"cmd_args": ["--novel"]}, "unknown flag"),
        ({"command": ["/nowhere"]}, "/nowhere"),
        ({"executable": "/nowhere/podman"}, "is not installed"),
        pytest.param({"quadlet_state": "started"}, "needs `state: quadlet`", marks=pytest.mark.long),
    ],
)
def test_bad_input_fails_and_leaves_nothing(lab, options, words):
    podman = Podman(lab, SYSTEM_ENGINE, "gpc-")
    result = container(podman, **options)
    assert result["failed"] and not result["changed"] and words in result["msg"], result
    assert podman.names() == []
