"""What the file modules promise when things go wrong, and what they cost on large files."""

import json
import uuid

import pytest
from harness.lab import PEER_PYTHON


@pytest.fixture
def folder(lab):
    path = f"/var/tmp/fi-{uuid.uuid4().hex[:8]}"
    lab.sh(f"mkdir -m 755 {path}")
    yield path
    lab.sh(f"umount {path}/f {path}; chattr -R -ia {path}; rm -rf {path}")


def builtin(lab, name, under="", check=False, user="root", **args):
    return lab.module(f"ansible.builtin.{name}", args, under=under, check=check, user=user)


def request(name, **args):
    return json.dumps({"_ansible_module_name": f"ansible.builtin.{name}", **args})


@pytest.mark.parametrize("extra", [{}, {"backup": True}, {"unsafe_writes": True}])
def test_a_full_disk_leaves_the_old_file_whole(lab, folder, extra):
    lab.sh(f"mount -t tmpfs -o size=64k none {folder} && echo old >{folder}/f")
    for result in (
        builtin(lab, "copy", src=lab.binary, dest=f"{folder}/f", remote_src=True, **extra),
        builtin(lab, "lineinfile", path=f"{folder}/f", line="x" * 100_000, **extra),
    ):
        assert result["failed"] and "no space left" in result["msg"]
        assert lab.sh(f"cat {folder}/f; ls -A {folder}") == "old\nf"


@pytest.mark.parametrize("call", ["flock", "fchown", "fchmod", "fsync", "renameat", "unlinkat"])
def test_after_a_kill_the_file_is_old_or_new_and_the_next_run_tidies(lab, folder, call):
    lab.sh(f"echo old >{folder}/f; mkdir {folder}/tmp")
    task = request("lineinfile", path=f"{folder}/f", line="new", mode="0600", validate="true %s")
    run = f"env TMPDIR={folder}/tmp {lab.binary} --task"
    killed = lab.run(f"strace -f -o /dev/null -e inject={call}:signal=KILL {run}", stdin=task)
    assert not killed.stdout
    assert lab.sh(f"cat {folder}/f; stat -c %a {folder}/f") in ("old\n644", "old\nnew\n600")
    lab.sh(run, stdin=task)
    assert lab.sh(f"cd {folder}; cat f; find . -mindepth 1 | sort") == "old\nnew\n./f\n./tmp"


def test_edits_at_the_same_time_are_all_kept(lab, folder):
    task = request("lineinfile", path=f"{folder}/f", line="host%s", create=True)
    lab.sh(f"for n in $(seq 20); do printf '{task}' $n | {lab.binary} --task & done; wait")
    assert sorted(lab.sh(f"cat {folder}/f").split()) == sorted(f"host{n}" for n in range(1, 21))
    assert lab.sh(f"ls -A {folder}") == "f"


def test_a_mounted_file_needs_unsafe_writes(lab, folder):
    lab.sh(f"cd {folder}; echo old >real; touch f; mount --bind real f")
    assert "unsafe_writes" in builtin(lab, "lineinfile", path=f"{folder}/f", line="new")["msg"]
    assert builtin(lab, "lineinfile", path=f"{folder}/f", line="new", unsafe_writes=True, mode="0600")["changed"]
    assert lab.sh(f"cd {folder}; cat real; stat -c %a real; ls -A") == "old\nnew\n600\nf\nreal"


def test_replacing_keeps_owner_set_id_bits_flags_and_extended_attributes(lab, folder):
    path = f"{folder}/f"
    lab.sh(f"echo old >{path}; chown core:core {path}; chmod 6750 {path}; chattr +d {path}")
    lab.sh(f'''{PEER_PYTHON} -c "import os; os.setxattr('{path}', 'user.note', b'kept')"''')
    assert builtin(lab, "copy", src="/etc/passwd", dest=path, remote_src=True)["changed"]
    assert lab.sh(f"stat -c '%a %U %G' {path}") == "6750 core core"
    assert "d" in lab.sh(f"lsattr {path}").split()[0]
    assert lab.sh(f'''{PEER_PYTHON} -c "import os; print(os.getxattr('{path}', 'user.note'))"''') == "b'kept'"


def test_flags_change_only_when_they_differ(lab, folder):
    path = f"{folder}/f"
    lab.sh(f"touch {path}")
    steps = [("+d", True, "d"), ("+d", False, "d"), ("+A", True, "dA"), ("-d", True, "A"), ("-d", False, "A")]
    for attributes, changed, letters in [*steps, ("d", True, "d"), ("=d", False, "d")]:
        assert builtin(lab, "file", path=path, attributes=attributes, check=True)["changed"] == changed
        assert builtin(lab, "file", path=path, attributes=attributes)["changed"] == changed
        listed = lab.sh(f"lsattr {path}").split()[0].replace("-", "")
        assert listed.replace("e", "") == letters
        assert builtin(lab, "stat", path=path)["stat"]["attr_flags"] == listed


def test_an_unknown_owner_stops_a_real_run_early_and_only_warns_in_check_mode(lab, folder):
    args = {"path": f"{folder}/d", "state": "directory", "owner": "fi-nobody"}
    assert "failed to look up user fi-nobody" in builtin(lab, "file", check=True, **args)["warnings"][0]
    assert "failed to look up user fi-nobody" in builtin(lab, "file", **args)["msg"]
    assert lab.sh(f"ls -A {folder}") == ""


def test_what_may_not_be_seen_is_not_called_absent(lab, folder):
    lab.sh(f"mkdir -m 700 {folder}/d; touch {folder}/d/f")
    assert "permission denied" in builtin(lab, "file", path=f"{folder}/d/f", state="absent", user="core")["msg"]


@pytest.mark.parametrize("megabytes", [100, pytest.param(1024, marks=pytest.mark.long)])
def test_large_files_are_streamed(lab, folder, megabytes):
    lab.sh(f"truncate -s {megabytes}M {folder}/big")
    peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); print(resource.getrusage(-1).ru_maxrss)"
    for task in (
        request("copy", src=f"{folder}/big", dest=f"{folder}/copy", remote_src=True),
        request("stat", path=f"{folder}/copy"),
    ):
        printed, kilobytes = lab.sh(f"{PEER_PYTHON} -c '{peak}' {lab.binary} --task", stdin=task).splitlines()
        assert int(kilobytes) < 50_000
    assert json.loads(printed)["stat"]["checksum"] == lab.sh(f"sha1sum <{folder}/big").split()[0]
