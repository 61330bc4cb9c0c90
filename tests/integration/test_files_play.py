"""The file modules under Ansible's own action plugins, with the binary as the interpreter."""

import uuid

import pytest
import yaml
from harness.tools import NEWEST, core_and_pipelining


@pytest.fixture
def folder(lab):
    path = f"/var/tmp/fi-{uuid.uuid4().hex[:8]}"
    lab.sh(f"mkdir -m 755 {path}")
    yield path
    lab.sh(f"rm -rf {path}")


def test_attributes_outlive_a_copy_and_a_failed_validation_changes_nothing(lab, folder):
    run = lab.play(
        r"""
        - copy: {content: one, dest: "{{ d }}/f", mode: 0755, owner: core}
        - file: {path: "{{ d }}/f", mode: "u=rwx,go=rX"}
        - copy: {content: two, dest: "{{ d }}/f"}
        - copy: {content: three, dest: "{{ d }}/f", validate: grep -q four %s, backup: true}
          ignore_errors: true
        - copy: {content: "port = 1\nsupport = 2\n", dest: "{{ d }}/conf"}
        - lineinfile:
            path: "{{ d }}/conf"
            regexp: '^(?!sup)(?P<key>\w+) = \d'
            line: '\g<key> = 9'
            backrefs: true
        """,
        interpreter="gopack",
        play={"vars": {"d": folder}},
    )
    assert run.outcomes == ["changed", "ok", "changed", "failed", "changed", "changed"]
    assert lab.sh(f"cd {folder}; stat -c '%a %U' f; cat f conf; ls -A") == "755 core\ntwoport = 9\nsupport = 2\nconf\nf"


ACTIONS = """
- template: {src: "{{ here }}/app.j2", dest: "{{ d }}/app.conf", mode: "0640", group: core}
- template: {src: "{{ here }}/app.j2", dest: "{{ d }}/app.conf", mode: "0600"}
- {copy: {content: "other\\n", dest: "{{ d }}/app.conf"}, check_mode: true}
- copy: {src: "{{ here }}/tree/", dest: "{{ d }}/tree/", directory_mode: "0750", mode: preserve, local_follow: false}
- copy: {src: "{{ here }}/tree/sub/data", dest: "{{ d }}/tree"}
- copy: {content: "through\\n", dest: "{{ d }}/tree/link", follow: true}
- copy: {content: "kept out\\n", dest: "{{ d }}/app.conf", force: false}
- {copy: {content: x, dest: "{{ d }}/no/such"}, ignore_errors: true}
- copy: {src: "{{ d }}/app.conf", dest: "{{ d }}/again", remote_src: true, mode: "0644"}
- {fetch: {src: "{{ d }}/tree/data", dest: "{{ here }}/fetched", flat: true}, become: true, become_user: root}
- {fetch: {src: "{{ d }}/missing", dest: "{{ here }}/none", fail_on_missing: false}}
- assemble: {src: "{{ here }}/tree/sub", dest: "{{ d }}/whole", remote_src: false, mode: "0644"}
  diff: false  # With a diff, ansible-core 2.16.3's own plugin crashes.
- blockinfile: {path: "{{ d }}/again", block: "a\\nb"}
- replace: {path: "{{ d }}/again", regexp: '^(a)$', replace: '\\1\\1'}
"""
SAME_EVERYWHERE = ("changed", "failed", "dest", "checksum", "mode", "owner", "group", "size", "state")


def through(lab, folder, here, interpreter, **options):
    """What the tasks report, and the files that they leave."""
    lab.sh(f"rm -rf {folder}; mkdir {folder}")
    (here / "fetched").unlink(missing_ok=True)
    play = {"vars": {"d": folder, "here": str(here)}}
    run = lab.play(yaml.safe_load(ACTIONS), interpreter=interpreter, play=play, args=["--diff"], **options)
    results = [{key: result.get(key) for key in SAME_EVERYWHERE} for result in run]
    files = lab.sh(f"cd {folder}; find . -printf '%p %M %u %g %l\\n' | sort; find . -type f | sort | xargs sha1sum")
    before = [entry["before"] for entry in run[2]["diff"]]
    return results, files, before, (here / "fetched").read_bytes()


@pytest.mark.parametrize(("core", "pipelining"), core_and_pipelining((NEWEST, True)))
def test_action_plugins_get_what_they_get_from_python(lab, folder, tmp_path, core, pipelining):
    (tmp_path / "app.j2").write_text("answer = {{ 6 * 7 }} é\n")
    (tmp_path / "tree/sub").mkdir(parents=True)
    (tmp_path / "tree/empty").mkdir()
    (tmp_path / "tree/sub/data").write_bytes(b"\xff\0\r\n")
    (tmp_path / "tree/sub/data").chmod(0o751)
    (tmp_path / "tree/link").symlink_to("sub/data")
    ours = through(lab, folder, tmp_path, "gopack", core=core, pipelining=pipelining)
    assert ours[2:] == (["answer = 42 é\n"], b"\xff\0\r\n")
    assert ours == through(lab, folder, tmp_path, "python", core=core)
