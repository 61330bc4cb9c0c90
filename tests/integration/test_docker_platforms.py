"""docker_container on a daemon with the containerd image store, where one image has several platforms."""

import hashlib
import io
import json
import tarfile

import pytest

pytestmark = pytest.mark.only_on("forky")

DIR = "/var/tmp/dk-platforms"
HOST = f"unix://{DIR}/docker.sock"
IMAGE = "localhost/dk-two:latest"


def archive(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def image_for(architectures):
    """An OCI archive of one image, whose variable ARCH differs between its platforms."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def store(kind, content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(data).hexdigest()
        files[f"blobs/sha256/{digest}"] = data
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}", "size": len(data)}

    layer, manifests = store("layer.v1.tar", archive({"file": b"x"})), []
    for architecture in architectures:
        platform = {"os": "linux", "architecture": architecture}
        settings = {"Env": [f"ARCH={architecture}"], "Cmd": ["/file"]}
        config = {**platform, "config": settings, "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]}}
        manifest = {"schemaVersion": 2, "config": store("config.v1+json", config), "layers": [layer]}
        manifests.append({**store("manifest.v1+json", manifest), "platform": platform})
    index = store("index.v1+json", {"schemaVersion": 2, "manifests": manifests})
    named = {**index, "annotations": {"io.containerd.image.name": IMAGE}}
    files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [named]}).encode()
    return archive(files)


@pytest.fixture
def daemon(lab):
    """A second daemon, which leaves the first one's networks and containers alone."""
    settings = {
        "features": {"containerd-snapshotter": True},
        "hosts": [HOST],
        "data-root": f"{DIR}/data",
        "exec-root": f"{DIR}/run",
        "pidfile": f"{DIR}/pid",
        "containerd-namespace": "dk-platforms",
        "containerd-plugins-namespace": "dk-platforms-plugins",
    }
    lab.put(f"{DIR}/daemon.json", json.dumps(settings))
    start = f"dockerd --config-file {DIR}/daemon.json --bridge none --iptables=false --ip6tables=false"
    try:
        lab.sh(f"systemd-run -q --collect -u dk-platforms -p Type=notify -p PrivateNetwork=yes {start}")
        yield
    finally:
        lab.sh(f"""docker -H {HOST} rm -f dk-p; docker -H {HOST} rmi {IMAGE}
            systemctl stop dk-platforms; rm -rf {DIR}""")


def test_each_platform_of_one_image(lab, daemon):
    own, other = lab.sh("dpkg --print-architecture"), "riscv64"
    lab.sh(f"docker -H {HOST} load", stdin=image_for([own, other]))
    base = {"name": "dk-p", "image": IMAGE, "state": "present", "pull": "never", "docker_host": HOST}
    for options, changed, architecture in [
        ({"platform": f"linux/{other}"}, True, other),
        ({"platform": f"linux/{other}", "env": {}, "comparisons": {"*": "strict"}}, False, other),
        ({"image": None, "state": "stopped", "env": {"A": "1"}}, True, other),
        ({"env": {"A": "1"}}, False, other),
        ({"platform": own, "comparisons": {"platform": "ignore"}}, False, other),
        ({"platform": own}, True, own),
        ({"platform": own}, False, own),
    ]:
        result = lab.module("docker_container", {**base, **options}, diff=True)
        assert not result["failed"], result["msg"]
        assert result["changed"] == changed, (options, result.get("diff"))
        assert result["container"]["ImageManifestDescriptor"]["platform"]["architecture"] == architecture
    assert "pull is never" in lab.module("docker_container", {**base, "platform": "linux/s390x"})["msg"]
