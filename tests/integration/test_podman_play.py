"""podman_play: Kubernetes YAML that is played only when it differs, and is undone when it fails."""

import base64

import pytest
import yaml
from harness.podman import PODMAN4, Podman

pytestmark = pytest.mark.engines

SECRET = "a-kube-password"


@pytest.fixture(
    params=[PODMAN4, pytest.param("podman5", marks=pytest.mark.long), pytest.param("rootless", marks=pytest.mark.long)]
)
def host(lab, request):
    podman = Podman(lab, request.param, prefix="kp-")
    podman.files = lab.sh("mkdir -p ~/kp && echo ~/kp", podman.user)
    podman.play = lambda text, **more: podman.task(
        "play", {"kube_file_content": text, "state": "started", "settle_time": 0.5, **more}, diff=True
    )
    yield podman
    podman.clean("secret", "volume")
    podman.sh(f"rmi localhost/kp-image; rm -rf {podman.files}", check=False)


def manifest(word="one", password=SECRET, script="sleep 1d", image="localhost/bb", kind="Pod", **container):
    container = {
        "name": "c",
        "image": image,
        "command": ["/bin/sh", "-c", f"trap exit TERM; {script} & wait $!"],
        "envFrom": [{"configMapRef": {"name": "kp-map"}}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}, {"name": "secret", "mountPath": "/secret"}],
        **container,
    }
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "kp-data"}}]
    # Podman 4.3 cannot put a Secret of the YAML in a variable.
    volumes += [{"name": "secret", "secret": {"secretName": "kp-secret", "optional": False}}]
    spec = {"hostNetwork": True, "containers": [container], "volumes": volumes}
    objects = [
        ("Secret", "kp-secret", {"data": {"password": base64.b64encode(password.encode()).decode()}}),
        ("ConfigMap", "kp-map", {"data": {"WORD": word}}),
        ("PersistentVolumeClaim", "kp-data", {}),
        (kind, "kp-web", {"spec": spec if kind == "Pod" else {"template": {"spec": spec}}}),
    ]
    return yaml.safe_dump_all(
        {"apiVersion": "v1", "kind": k, "metadata": {"name": n}, **rest} for k, n, rest in objects
    )


def shown(host):
    text = host.sh("exec kp-web-c /bin/sh -c 'echo $WORD $(cat /secret/password) $(cat /data/file)'")
    # Podman 4.3 does not decode a Secret's data.
    return text.replace(base64.b64encode(SECRET.encode()).decode(), SECRET)


def test_a_pod_follows_its_yaml_and_comes_back(host):
    result = host.play(manifest())
    assert result["changed"] and SECRET not in str(result), result
    host.sh("exec kp-web-c /bin/sh -c 'echo kept >/data/file'")
    assert not host.play("\ufeff# The same.\r\n" + manifest().replace("\n", "\r\n"))["changed"]

    result = host.play(manifest("two"))
    assert "WORD: one" in result["diff"]["before"] and "WORD: two" in result["diff"]["after"]
    assert shown(host) == f"two {SECRET} kept"

    result = host.play(manifest("three", "another-password", "(echo no `cat /secret/password`; exit 3)"), settle_time=5)
    assert result["failed"] and not result["changed"], result
    assert "kp-web-c" in result["msg"] and "no ********" in result["msg"] and "another-password" not in str(result)
    assert shown(host) == f"two {SECRET} kept"
    assert not host.play(manifest("two"))["changed"]

    for text, cause in [("kind: [", "not valid"), (manifest(image="localhost:1/none"), "cannot get the image")]:
        before = host.inspect("pod", "kp-web")["Id"]
        assert cause in host.play(text)["msg"]
        assert host.inspect("pod", "kp-web")["Id"] == before
    assert [host.play(manifest(), state="absent")["changed"] for _ in range(2)] == [True, False]
    assert (host.has("pod", "kp-web"), host.has("secret", "kp-secret"), host.has("volume", "kp-data")) == (
        False,
        False,
        True,
    )


def test_what_a_replacement_loses_or_lacks(host):
    image = "localhost:1/kp-image:1"
    host.sh(f"import -q -c 'VOLUME /scratch' /srv/bb.tar {image}")
    try:
        assert host.play(manifest(image=image))["changed"]
        before = host.inspect("pod", "kp-web")["Id"]
        assert "no pod was changed" in host.play(manifest(image=image, imagePullPolicy="Always"))["msg"]
        assert host.inspect("pod", "kp-web")["Id"] == before

        result = host.play(manifest(image=image, script="(exit 3)"), settle_time=5)
        assert "anonymous volume at /scratch" in result["warnings"][0]
        assert result["changed"] and "without the data of its anonymous volumes: /scratch" in result["msg"], result
    finally:
        host.sh(f"rmi -f {image}")


@pytest.mark.long
def test_images_builds_and_probes(host, lab):
    def release(line):
        lab.put(f"{host.files}/kp-image/Containerfile", f"FROM localhost/bb\n{line}\n", user=host.user)
        return host.play(manifest(image="localhost/kp-image"), build=True, context_dir=host.files)

    assert "Successfully tagged localhost/kp-image" in release("ENV A=1")["stdout"]
    assert not release("ENV A=1")["changed"]
    assert "image of c" in release("ENV A=2")["diff"]["after"]
    before = host.inspect("pod", "kp-web")["Id"]
    assert "kp-image/Containerfile" in release("COPY missing /")["msg"]
    assert host.inspect("pod", "kp-web")["Id"] == before
    assert "former pods are back" in release("USER nobody-known")["msg"]
    assert host.sh("exec kp-web-c /bin/sh -c 'echo $A'") == "2"

    probe = {"exec": {"command": ["/bin/false"]}, "periodSeconds": 1, "failureThreshold": 1}
    assert "former pods are back" in host.play(manifest(livenessProbe=probe), healthy_wait_timeout=20)["msg"]
    assert host.sh("exec kp-web-c /bin/sh -c 'echo $A'") == "2"


@pytest.mark.long
def test_pods_that_others_made(host):
    host.sh("kube play -", stdin=manifest())
    host.sh("exec kp-web-c /bin/sh -c 'echo kept >/data/file'")
    result = host.play(manifest(script="false"), settle_time=5)
    assert result["failed"] and "former pods are back" in result["msg"], result
    assert shown(host) == f"one {SECRET} kept"
    result = host.play(manifest())
    assert not result["changed"] and "another tool" in result["warnings"][0], result
    assert host.play(manifest("two"))["changed"]
    host.sh("pod stop kp-web")
    assert not host.play(manifest("two"), state="created")["changed"]
    assert host.play(manifest("two"))["actions"][0].endswith("pod start -- kp-web")

    host.sh("pod rm -f -t0 kp-web")
    host.sh("pod create --network none kp-web")
    assert "not made from Kubernetes YAML" in host.play(manifest())["msg"]
    assert [host.play(manifest(kind="Deployment"))["changed"] for _ in range(2)] == [True, False]
