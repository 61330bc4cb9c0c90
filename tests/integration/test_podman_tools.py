"""Podman's modules for archives, pruning and questions, and the podman_unshare become method."""

import json

import pytest
from harness.podman import SYSTEM_ENGINE, Podman
from harness.registry import ADDRESS, PASSWORD, USER, registry
from harness.results import differences

pytestmark = pytest.mark.engines

FILES = "/tmp/pt"


def clean(podman):
    podman.clean("volume", "network")
    podman.sh("images --format '{{.Repository}}:{{.Tag}}' | grep 'pt[-/]' | xargs -r podman rmi; podman image prune -f")
    podman.lab.sh(f"rm -rf {FILES}; mkdir {FILES}")


@pytest.fixture
def host(lab):
    podman = Podman(lab, SYSTEM_ENGINE, prefix="pt-")
    clean(podman)
    yield podman
    clean(podman)


def test_a_failure_leaves_the_archive_and_the_volume(host, lab):
    host.sh("volume create pt-data")
    lab.put(f"{FILES}/old.tar", "the old archive")
    lab.put(f"{FILES}/folder/notes", "mine")
    lab.sh(f"head -c 900000 /srv/bb.tar >{FILES}/cut.tar")
    before = lab.sh(f"cd {FILES}; find . -type f | sort | xargs cksum; ls -A")
    for module, args, phrases in [
        ("save", {"image": "localhost/pt-none", "dest": f"{FILES}/old.tar"}, ["old.tar", "pt-none"]),
        ("export", {"container": "pt-none", "dest": f"{FILES}/old.tar"}, ["old.tar", "pt-none"]),
        ("save", {"image": "localhost/bb", "dest": f"{FILES}/folder", "format": "oci-dir"}, ["refusing to replace"]),
        ("load", {"input": f"{FILES}/cut.tar"}, ["cut.tar", "damaged"]),
        ("import", {"src": f"{FILES}/cut.tar", "volume": "pt-data"}, ["cut.tar", "damaged"]),
    ]:
        result = host.task(module, args)
        assert not result["changed"] and all(phrase in result["msg"] for phrase in phrases), result
    assert lab.sh(f"cd {FILES}; find . -type f | sort | xargs cksum; ls -A") == before
    assert lab.sh(f"ls -A {host.inspect('volume', 'pt-data')['Mountpoint']}") == ""


def test_a_prune_spares_what_a_rollback_needs(host, lab):
    host.sh(
        "volume create --label pt pt-a; podman volume create --label pt pt-b; podman volume create --label pt pt-c;"
        "podman create --label pt --name pt-a --network none -v pt-a:/data localhost/bb true;"
        "podman create --label pt --name pt-b.gopack-old --network none -v pt-b:/data localhost/bb true"
    )
    args = {"container": True, "container_filters": {"label": "pt"}, "volume": True, "volume_filters": {"label": "pt"}}
    result = host.task("prune", args, check=True)
    assert (result["containers"], sorted(result["volumes"])) == (
        [host.inspect("container", "pt-a")["Id"]],
        ["pt-a", "pt-c"],
    )

    # While a stack rolls out, its containers are gone and its volumes look unused.
    journal = "/var/lib/gopack/journal/pt.undo"
    lab.sh("mkdir -pm 700 /var/lib/gopack/journal")
    lab.put(journal, json.dumps({"resource": "the Quadlets in /etc", "kind": "quadlet stack", "saved": {}}) + "\n")
    try:
        assert "pt-c" in str(host.task("prune", args)["warnings"])
    finally:
        lab.sh(f"rm {journal}")
    assert (host.names(), host.names("volume ls", "Name")) == (["pt-b.gopack-old"], ["pt-a", "pt-b", "pt-c"])
    assert sorted(host.task("prune", args)["volumes"]) == ["pt-a", "pt-c"]


@pytest.mark.long
def test_check_mode_lists_what_a_system_prune_takes(host, lab):
    host.sh("system prune -f; podman network create pt-net; podman pod create --network pt-net pt-pod")
    host.sh("run --pod pt-pod --name pt-member localhost/bb true; podman pod stop pt-pod")
    host.sh("import -q -c ENV=PT=1 /srv/bb.tar")
    foretold, result = (host.task("prune", {"system": True}, check=check)["system"] for check in (True, False))
    assert len(foretold["system"]) == 3 and set(foretold["system"]) <= set(result["system"])
    assert [host.outcome("prune", {"system": True}, check=check) for check in (True, False)] == ["ok", "ok"]


@pytest.mark.versions
@pytest.mark.parametrize(("user", "pipelining"), [("core", True), pytest.param("root", False, marks=pytest.mark.long)])
def test_podman_unshare_works_with_our_modules(lab, user, pipelining):
    path = "/home/core/pt-unshare"
    tasks = [
        {"ansible.builtin.file": {"path": path, "state": "directory", "owner": "1000", "mode": "0755"}},
        {"ansible.builtin.copy": {"dest": f"{path}/file", "content": "text", "owner": "1000"}},
        {"gopack.core.podman_volume": {"name": "pt-unshare"}},
        {"containers.podman.podman_volume": {"name": "pt-unshare", "state": "absent"}},
    ]
    play = {"become": True, "become_method": "containers.podman.podman_unshare"}
    if user == "root":
        play["become_user"] = "core"
    try:
        run = lab.play(tasks, host=user, interpreter="gopack", play=play, pipelining=pipelining)
        assert run.outcomes == ["changed"] * 4
        first = int(lab.sh("grep ^core: /etc/subuid | cut -d: -f2"))
        assert lab.sh(f"stat -c %u {path} {path}/file").split() == [str(first + 999)] * 2
    finally:
        lab.sh(f"rm -rf {path}")


PLAY = f"""
- podman_tag: &tag {{image: localhost/bb, target_names: [pt-tag, "{ADDRESS}/pt-image:1"]}}
- podman_tag: *tag
- podman_login_info: &who {{registry: "{ADDRESS}"}}
- podman_login_info: {{<<: *who, authfile: {FILES}/none.json}}
- podman_login: {{<<: *who, username: {USER}, password: "{PASSWORD}"}}
  changed_when: false
- podman_login_info: *who
- command: podman push {ADDRESS}/pt-image:1
- podman_search: {{term: "{ADDRESS}/pt-"}}
- podman_search: {{term: "{ADDRESS}/pt-image", list_tags: true}}
- podman_search: {{term: "{ADDRESS}/pt-none", list_tags: true}}
- podman_logout: *who
  changed_when: false
- podman_save: &save {{image: pt-tag, dest: {FILES}/image.tar}}
- podman_save: *save
- podman_save: &folder {{image: pt-tag, dest: {FILES}/folder, format: oci-dir}}
- podman_save: *folder
- podman_save: {{<<: *folder, format: docker-dir, compress: true}}
- podman_save: *folder
- shell: podman rmi pt-tag
- podman_load: {{input: {FILES}/image.tar}}
- shell: podman rmi pt-tag
- podman_load: {{input: {FILES}/folder}}
  changed_when: false
- shell: podman create --name pt-box --network none localhost/bb true
- podman_container_copy: {{container: pt-box, src: /etc/hostname, dest: /copied}}
- podman_container_copy: {{container: pt-box, src: /copied, dest: {FILES}/back, from_container: true}}
- podman_container_copy: {{container: pt-box, src: /none, dest: {FILES}/back, from_container: true}}
- command: cat {FILES}/back
- command: touch {FILES}/box.tar
- podman_export: {{container: pt-box, dest: {FILES}/box.tar}}
- podman_import: {{src: {FILES}/box.tar, commit_message: hello, change: [{{LABEL: "run='echo ran'"}}]}}
  register: imported
- podman_runlabel: {{image: "{{{{ imported.image.Id }}}}", label: run}}
- command: podman volume create --label pt pt-data
- podman_import: {{src: {FILES}/box.tar, volume: pt-data}}
- podman_prune: &prune {{volume: true, volume_filters: {{label: pt}}}}
- podman_prune: *prune
- podman_system_info: {{}}
- podman_system_connection: &add {{name: pt-one, destination: "tcp://localhost:8080", default: true}}
- podman_system_connection: *add
- podman_system_connection: {{name: pt-one, new_name: pt-two}}
- podman_system_connection: {{name: pt-one, new_name: pt-two}}
- podman_system_connection_info: {{name: pt-two}}
- podman_system_connection: {{name: pt-two, state: absent}}
- podman_quadlet_build:
    {{name: "localhost/pt:1", file: /srv/File, quadlet_dir: {FILES}, arch: arm64, tls_verify: false, cache: false,
     labels: {{a: b}}, build_args: {{C: d}}, dns: [10.0.0.1], cmd_args: [--jobs 2], ca_cert_dir: /etc/certs, retry: 2,
     quadlet_options: ["[Install]\\nWantedBy=default.target"]}}
- podman_play:
    {{state: quadlet, kube_file: /srv/pt.yml, quadlet_dir: {FILES}, quadlet_filename: pt, network: host, debug: true,
     configmap: [/srv/a.yml, /srv/b.yml], userns: "keep-id:uid=2", log_driver: journald}}
- command: cat {FILES}/pt.build {FILES}/pt.kube
"""


@pytest.mark.only_on("forky")
@pytest.mark.long
def test_a_play_goes_as_with_the_python_modules(host, lab):
    runs = []
    for interpreter in ("python", "gopack"):
        clean(host)
        with registry(lab):
            tasks = PLAY.replace("- podman_", "- containers.podman.podman_")
            runs.append(lab.play(tasks, interpreter=interpreter, play={"ignore_errors": True}))
    same = {
        "podman_login_info": ["login"],
        "podman_search": ["images"],
        "podman_system_connection": ["connection"],
        "podman_system_connection_info": ["connections"],
        "podman_runlabel": ["stdout"],
        "podman_load": ["image.RepoTags"],
        "command": ["stdout"],
    }
    assert differences(*runs, same=same) == []
