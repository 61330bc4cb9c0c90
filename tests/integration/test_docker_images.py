"""Docker's modules for images, logins, Compose, commands, pruning and questions."""

import json

import pytest
from harness.registry import ADDRESS, PASSWORD, USER, registry
from harness.results import differences

FILES = "/tmp/di"
IMAGE = f"{ADDRESS}/di-image:1"
LOGIN = {"registry_url": ADDRESS, "username": USER, "password": PASSWORD}
TOKEN = "a-build-token"


def clean(lab):
    lab.sh(
        "docker ps -aq -f name=di- | xargs -r docker rm -f;"
        "docker volume ls -q -f name=di- | xargs -r docker volume rm;"
        "docker network ls -q -f name=di- | xargs -r docker network rm;"
        "docker images --format '{{.Repository}}:{{.Tag}}' | grep di- | xargs -r docker rmi;"
        f"docker image prune -f; rm -rf {FILES}"
    )


@pytest.fixture
def docker(lab):
    """Runs one of our modules with a config.json of the test's own."""

    def run(name, args, **options):
        extra = {"config_path": f"{FILES}/config.json"} if name == "login" else {}
        return lab.module(f"docker_{name}", {**args, **extra}, env={"DOCKER_CONFIG": FILES}, **options)

    yield run
    clean(lab)


def changes(*results):
    assert not any(result["failed"] for result in results), results
    return [result["changed"] for result in results]


def test_log_in_build_push_and_pull(lab, docker):
    lab.put(f"{FILES}/config.json", '\ufeff{"psFormat": "kept"}\r\n')
    lab.put(f"{FILES}/app/Dockerfile", "FROM localhost/bb\nARG TOKEN\nCOPY . /app\nRUN echo got $TOKEN\n")
    lab.put(f"{FILES}/app/.dockerignore", "\ufeff# Logs.\r\nlogs\r\n!logs/keep\r\nDockerfile")
    lab.sh(f"cd {FILES}/app; mkdir logs; touch main logs/keep logs/drop")
    how = {"path": f"{FILES}/app", "args": {"TOKEN": TOKEN}, "network": "none"}
    build = {"name": IMAGE, "source": "build", "build": how, "force_source": True}
    with registry(lab):
        wrong = docker("login", {**LOGIN, "password": "not-the-password"})
        assert "401" in wrong["msg"] and "auths" not in lab.sh(f"cat {FILES}/config.json")
        built = docker("image", build)
        assert changes(built, docker("image", build)) == [True, False]
        assert "got ********" in built["stdout"] and TOKEN not in str(built)
        assert lab.sh(f"docker run --rm --network none {IMAGE} find /app -type f | sort").split() == [
            "/app/.dockerignore",
            "/app/logs/keep",
            "/app/main",
        ]
        push = {"name": IMAGE, "source": "local", "push": True}
        assert "Error pushing" in docker("image", push)["msg"]
        assert changes(docker("login", LOGIN), docker("login", LOGIN)) == [True, False]
        assert json.loads(lab.sh(f"cat {FILES}/config.json"))["psFormat"] == "kept"
        runs = [docker("image", push, check=check) for check in (True, False, True, False)]
        assert changes(*runs) == [True, True, False, False]

        lab.put(f"{FILES}/app/Dockerfile", "FROM localhost/bb\nARG TOKEN\nRUN echo no $TOKEN; exit 7\n")
        failed = docker("image", build)
        assert f"{FILES}/app/Dockerfile" in failed["msg"] and "code: 7" in failed["msg"] and TOKEN not in str(failed)
        assert docker("image_info", {"name": IMAGE})["images"][0]["Id"] == built["image"]["Id"]

        lab.sh(f"docker tag localhost/bb {IMAGE}")
        runs = [docker("image_pull", {"name": IMAGE}, check=check) for check in (True, False, True, False)]
        assert changes(*runs) == [True, True, False, False]
        assert runs[1]["image"]["Id"] == built["image"]["Id"]


def test_an_exec_that_hangs_is_given_up(lab):
    def execute(script):
        arguments = {"container": "di-exec", "argv": ["sh", "-c", script]}
        return lab.module("docker_container_exec", arguments, env={"GOPACK_IDLE_TIMEOUT": "2"})

    lab.sh("docker run -d --name di-exec --network none localhost/bb sleep 1d")
    try:
        assert "made no progress for 2s" in execute("sleep 1d")["msg"]
        assert execute("end=$(($(date +%s) + 4)); while [ $(date +%s) -lt $end ]; do :; done")["rc"] == 0
        assert "larger than the limit" in execute("head -c 300000000 /dev/zero")["msg"]
    finally:
        lab.sh("docker rm -f di-exec")


def test_a_wrong_archive_is_not_loaded(lab, docker):
    lab.sh(f"mkdir {FILES}; docker tag localhost/bb di-saved; docker save -o {FILES}/whole.tar di-saved")
    lab.sh(f"docker rmi di-saved; head -c 900000 {FILES}/whole.tar >{FILES}/cut.tar")
    for name, file, cause in [("di-saved", "cut.tar", "is damaged"), ("di-other", "whole.tar", "did not contain")]:
        result = docker("image", {"name": name, "source": "load", "load_path": f"{FILES}/{file}"})
        assert cause in result["msg"] and file in result["msg"] and not result["changed"]
    assert docker("image_info", {"name": ["di-saved", "di-other"]})["images"] == []


def test_a_prune_spares_what_a_rollback_needs(lab, docker):
    lab.sh(
        "for name in di-a di-b; do docker network create --label di $name; docker volume create --label di $name; done;"
        "docker create --label di --name di-a --network di-a -v di-a:/data localhost/bb true;"
        "docker create --label di --name di-b.gopack-old --network di-b -v di-b:/data localhost/bb true"
    )
    args = {kind: True for kind in ("containers", "networks", "volumes")}
    args |= {f"{kind}_filters": {"label": "di"} for kind in args}
    if lab.sh("docker version -f '{{.Server.APIVersion}}'") >= "1.42":
        args["volumes_filters"]["all"] = True
    going = lab.sh("docker inspect -f '{{.Id}}' di-a --type container")
    for check in (True, False):
        result = docker("prune", args, check=check)
        assert (result["containers"], result["networks"], result["volumes"]) == ([going], ["di-a"], ["di-a"])
        assert "di-b.gopack-old" in result["warnings"][0]
    assert not docker("prune", args)["changed"]
    lab.sh("docker start di-b.gopack-old")


@pytest.mark.only_on("forky")
@pytest.mark.long
def test_buildx(lab, docker):
    script = "RUN --mount=type=secret,id=key test $(cat /run/secrets/key) = a-build-secret && echo got $TOKEN"
    lab.put(f"{FILES}/app/Dockerfile", f"FROM localhost/bb\nARG TOKEN\n{script}\n")
    secret = {"id": "key", "type": "value", "value": "a-build-secret"}
    build = {
        "name": "di-buildx",
        "path": f"{FILES}/app",
        "args": {"TOKEN": TOKEN},
        "network": "none",
        "rebuild": "always",
    }
    failed = docker("image_build", {**build, "_ansible_verbosity": 3})
    assert "--build-arg TOKEN=********" in str(failed["gopack_trace"])
    assert f"{FILES}/app/Dockerfile" in failed["msg"] and "exit code" in failed["msg"].splitlines()[0]
    runs = [docker("image_build", {**build, "secrets": [secret]}) for _ in range(2)]
    assert changes(*runs) == [True, False]
    assert TOKEN not in str([failed, runs]) and "a-build-secret" not in str(runs)


@pytest.mark.only_on("forky")
@pytest.mark.long
def test_compose_foretells_each_change(lab, docker):
    web = {"image": "localhost/bb", "command": "sleep 1d"}
    lab.put(f"{FILES}/app/Dockerfile", "FROM localhost/bb\nENV COMPOSE=1\n")

    def compose(defined, check=False, **more):
        lab.put(f"{FILES}/compose.yaml", json.dumps({"name": "di-shop", "services": defined}))
        return docker("compose_v2", {"project_src": FILES, "timeout": 0, **more}, check=check)

    def settles(defined, **more):
        foretold, result = compose(defined, check=True, **more), compose(defined, **more)
        assert (
            changes(foretold, result, compose(defined, check=True, **more), compose(defined, **more))
            == [True] * 2 + [False] * 2
        )
        assert foretold["actions"] == result["actions"]
        return [f"{action['status']} {action['id']}" for action in result["actions"]]

    services = {"web": web, "built": {"build": "app", "command": "sleep 1d"}}
    assert "Building docker.io/library/di-shop-built:latest" in settles(services, wait=True)
    assert changes(compose(services, build="always")) == [False]
    assert settles(services, scale={"web": 2}) == ["Creating di-shop-web-2", "Starting di-shop-web-2"]
    assert settles(services) == ["Stopping di-shop-web-2", "Removing di-shop-web-2"]
    assert settles(services, state="stopped", services=["web"]) == ["Stopping di-shop-web-1"]
    assert settles(services) == ["Starting di-shop-web-1"]
    assert settles({"web": web}, remove_orphans=True) == ["Stopping di-shop-built-1", "Removing di-shop-built-1"]

    # Compose's own dry run never ends for this project.
    after_job = {**web, "depends_on": {"job": {"condition": "service_completed_successfully"}}}
    assert changes(compose({"web": after_job, "job": {**web, "command": "true"}}, check=True)) == [True]

    lab.put(f"{FILES}/app/Dockerfile", "FROM localhost/bb\nCOPY missing /\n")
    for result, cause in [
        (compose({"web": {"colour": "red"}}), "colour"),
        (compose(services, build="always"), "missing"),
    ]:
        assert cause in result["msg"] and FILES in result["msg"] and not result["changed"], result
    assert "Removing di-shop_default" in settles({"web": web}, state="absent")


PLAY = f"""
- docker_login: {{registry: "{ADDRESS}", username: {USER}, password: wrong}}
- docker_login: &login {{registry: "{ADDRESS}", username: {USER}, password: "{PASSWORD}"}}
- docker_login: *login
- docker_image: &build {{name: "{IMAGE}", source: build, build: {{path: {FILES}, labels: {{a: b}}, shm_size: 64M}}}}
- docker_image: *build
- docker_image: {{<<: *build, force_source: true}}
- docker_image: &push {{name: "{IMAGE}", source: local, push: true}}
- docker_image: *push
- docker_image: &save {{name: "{IMAGE}", source: local, archive_path: {FILES}/saved.tar}}
- docker_image: *save
- docker_image: {{name: di-missing, source: local}}
- docker_image_tag: &tag {{name: "{IMAGE}", repository: [di-tag, "di-tag:2"]}}
- docker_image_tag: *tag
- docker_image_info: {{name: [di-tag, di-missing]}}
- docker_image: {{name: "{IMAGE}", state: absent}}
- docker_image_pull: {{name: "{IMAGE}"}}
- docker_image_pull: {{name: "{IMAGE}"}}
- docker_image_pull: {{name: "{IMAGE}x"}}
- docker_image_build: &buildx {{name: di-buildx, path: {FILES}}}
- docker_image_build: *buildx
- docker_compose_v2: &up
    {{project_name: di-shop, timeout: 0, definition: {{services: {{web: {{image: di-tag, command: sleep 1d}}}}}}}}
- docker_compose_v2: *up
- docker_container_exec:
    {{container: di-shop-web-1, command: sh -c 'cat; echo $A $PWD >&2', stdin: in, env: {{A: b}}, chdir: /tmp}}
- docker_container_exec: {{container: di-shop-web-1, argv: [sh, -c, "echo a; echo b; exit 3"], tty: true}}
- docker_container_exec: {{container: di-shop-web-1, command: "true", detach: true}}
- docker_container_exec: {{container: di-missing, command: "true"}}
- docker_network_info: {{name: di-shop_default}}
- docker_volume_info: {{name: di-missing}}
- docker_host_info:
    {{containers: true, images: true, networks: true, volumes: true, disk_usage: true,
     images_filters: {{reference: di-tag}}}}
- docker_compose_v2: {{<<: *up, state: restarted}}
- docker_compose_v2: {{<<: *up, state: stopped}}
- docker_prune:
    {{containers: true, networks: true, builder_cache: true,
     containers_filters: {{label: com.docker.compose.project=di-shop}}}}
- docker_compose_v2: {{<<: *up, state: absent}}
- docker_login: {{registry: "{ADDRESS}", state: absent}}
"""


@pytest.mark.only_on("forky")
@pytest.mark.long
def test_a_play_goes_as_with_the_python_modules(lab, docker):
    runs = []
    for interpreter in ("python", "gopack"):
        clean(lab)
        lab.put(f"{FILES}/Dockerfile", "FROM localhost/bb\nENV PLAY=1\n")
        with registry(lab):
            tasks = PLAY.replace("- docker_", "- community.docker.docker_")
            runs.append(lab.play(tasks, interpreter=interpreter, play={"ignore_errors": True}))
    assert differences(*runs, same={"docker_container_exec": ["stdout", "stderr", "rc"]}) == []
