"""examples/estate.yml, against a server that has never been initialised."""

import json

import pytest
import yaml
from harness import lxd

pytestmark = [pytest.mark.engines, pytest.mark.versions]


def test_from_an_empty_server_to_a_restored_instance(lab, tmp_path):
    examples, image = lab.build.root / "examples", tmp_path / "image.tar"
    tarball = lab.run(f"cat {lxd.tiny_tarball(lab, 'estate')} && rm -r /tmp/estate")
    image.write_bytes(tarball.stdout.encode(errors="surrogateescape"))
    with lxd.EmptyServer(lab, "estate") as server:
        variables = {
            "estate_server": "core",
            "estate_socket": f"unix:{server.dir}/unix.socket",
            "estate_port": 8448,
            "estate_image_file": str(image),
        }
        inventories = ["-i", lab.ansible_env()["ANSIBLE_INVENTORY"], "-i", examples / "estate.instances.yml"]
        arguments = [examples / "estate.yml", *inventories, "-e", json.dumps(variables)]
        env = {"LXD_CONF": str(tmp_path / "client")}
        first, second = lab.playbook(*arguments, env=env), lab.playbook(*arguments, env=env)
        assert first.outcomes == ["changed"] * 14 + ["ok"]
        assert [task["_task"] for task in second if task["changed"]] == [
            "Lose the configuration",
            "Restore the snapshot",
        ]
        database = server.lxc("list db1 -c 4 -f csv").split()[0]
        assert server.lxc("exec web1 cat /etc/estate.conf") == f"role=web\ndatabase={database}"
        assert server.lxc("list -c nsSPb -f csv").split() == [
            f"{name},RUNNING,1,estate,estate" for name in ("db1", "web1")
        ]
    remote = yaml.safe_load((tmp_path / "client/config.yml").read_text())["remotes"]["estate"]
    # The folder is lxc's, so it takes lxc's name for the protocol even when the server is Incus.
    assert remote["addr"].endswith(":8448") and remote["protocol"] == "lxd"
