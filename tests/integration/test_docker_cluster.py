"""examples/cluster.yml."""

import json

NODES = ["dk-node1", "dk-node2", "dk-node3"]


def test_the_cluster_is_built_and_settles(lab):
    def run(**more):
        variables = {"cluster_nodes": NODES, "cluster_folder": "/tmp/dk-cluster", "cluster_privileged": False, **more}
        return lab.playbook(lab.build.root / "examples/cluster.yml", "-e", json.dumps(variables))

    try:
        assert "changed" in run().outcomes
        again = run()
        assert not [result["_task"] for result in again if result["changed"]]
        assert {result["_host"] for result in again} == {"root", *NODES}
        assert len({lab.sh(f"docker exec {node} cat /etc/machine-id") for node in NODES}) == 3
        address = lab.sh("docker inspect -f '{{.NetworkSettings.IPAddress}}' dk-node3")
        assert lab.sh("docker exec dk-node1 getent hosts dk-node3").split()[0] == address
        assert lab.sh("docker exec dk-node2 systemctl is-enabled getty@tty1", check=False) == "disabled"
        assert not lab.succeeds("docker exec dk-node2 sh -c 'command -v python3'")
    finally:
        run(cluster_state="absent")
    assert not lab.sh("docker ps -aqf name=dk-node; docker volume ls -qf name=dk-node")
