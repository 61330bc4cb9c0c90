"""user, group and getent against the Python modules, and where they are meant to do better."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.lab import SUITE, outcome
from harness.twins import Twins

HASH = "$6$salt$" + "a" * 86
OTHER_HASH = "$6$salt$" + "b" * 86
RESET = """
for name in $(grep -o '^fa-[^:]*' /etc/passwd); do userdel -f $name; done
for name in $(grep -o '^fa-[^:]*' /etc/group); do groupdel -f $name; done
rm -rf /home/fa-* /srv/fa-* /etc/.gopack-new-user-fa-*
"""
# The day of the last password change is left out: the two runs may straddle midnight.
# The hash is respelled, because ansible-core 2.22 masks a secret in the output of all later tasks.
OBSERVE = """
grep -h ^fa- /etc/passwd /etc/group /etc/gshadow; grep ^fa- /etc/shadow | cut -d: -f1,2,4- | tr '$' %
find /home/fa-* /srv/fa-* /nonexistent -printf '%p %y %m %U:%G\\n' | sort
"""


def user(name="fa-ann", check=False, **args):
    return {"ansible.builtin.user": {"name": name, **args}, "check_mode": check}


def group(name, check=False, **args):
    return {"ansible.builtin.group": {"name": name, **args}, "check_mode": check}


def getent(database, **args):
    return {"ansible.builtin.getent": {"database": database, **args}}


ANN = {"uid": 8301, "group": "fa-one", "groups": ["fa-two"], "comment": "Änn $(id) 100% 'q'", "password": HASH}
AGEING = {"password_expire_max": 90, "password_expire_warn": 5, "expires": 2000000000}
KEY = {"generate_ssh_key": True, "ssh_key_type": "ed25519"}
# Each name starts with the outcome that both sides must have.
CASES = {
    "changed: group, check mode": group("fa-one", gid=8301, check=True),
    "changed: group": group("fa-one", gid=8301),
    "ok: group again": group("fa-one", gid=8301),
    "failed: gid taken": group("fa-two", gid=8301),
    "changed: gid from a range": group("fa-two", gid_min=8310, gid_max=8319),
    "changed: shared gid": group("fa-three", gid=8301, non_unique=True),
    "changed: renumber, check mode": group("fa-three", gid=8303, check=True),
    "changed: renumber": group("fa-three", gid=8303),
    "failed: unknown group": user(groups=["fa-none"]),
    "changed: user, check mode": user(**ANN, check=True),
    "changed: user": user(**ANN),
    "ok: user again": user(**ANN),
    "failed: uid taken": user("fa-bob", uid=8301),
    "failed: colon in comment": user(comment="a:b"),
    "changed: shell, check mode": user(shell="/bin/bash", check=True),
    "changed: append by number": user(shell="/bin/bash", groups="8303", append=True),
    "ok: append a member": user(groups=["fa-two"], append=True),
    "failed: append without groups": user(append=True),
    "changed: a home that stands for none": user(home="/nonexistent"),
    "changed: home again": user(home="/home/fa-ann"),
    "changed: leave one group": user(groups="fa-three"),
    "changed: leave all groups": user(groups=""),
    "ok: password only on create": user(password=OTHER_HASH, update_password="on_create"),
    "changed: password and lock": user(password=OTHER_HASH, password_lock=True),
    "ok: same password stays locked": user(password=OTHER_HASH),
    "changed: unlock": user(password_lock=False),
    "changed: ageing": user(**AGEING, password_expire_account_disable=7),
    "ok: ageing again": user(**AGEING),
    "changed: never expire": user(expires=-1),
    "changed: key": user(**KEY),
    "ok: key again": user(**KEY),
    "changed: move home and renumber": user(home="/home/fa-moved", move_home=True, uid=8302),
    "changed: new home from the skeleton": user(home="/srv/fa-deep/ann"),
    "changed: system user named like a group": user("fa-two", uid=8304, system=True, create_home=False),
    "changed: seuser without SELinux": user("fa-dan", uid=8306, seuser="user_u"),
    "changed: home under a missing folder": user("fa-bob", uid=8305, home="/srv/fa-other/x/bob"),
    "ok: getent one": getent("passwd", key="fa-ann"),
    "ok: getent repeated keys": getent("services"),
    "ok: getent hosts": getent("hosts", key="127.0.0.1", service="files"),
    "ok: getent missing key": getent("group", key="fa-none", fail_key=False),
    "failed: getent missing key": getent("group", key="fa-none"),
    "failed: getent unknown database": getent("nothing"),
    "failed: remove a primary group": group("fa-one", state="absent"),
    "changed: remove, check mode": user(state="absent", check=True),
    "changed: remove with home": user(state="absent", remove=True),
    "ok: remove again": user(state="absent"),
    "changed: remove group": group("fa-one", state="absent"),
    "ok: remove group again": group("fa-one", state="absent"),
}
# Where Python answers nothing but `changed`, we also repeat the options.
ECHOED = ("name", "state", "system", "create_home", "force", "remove")
IGNORED = {
    "changed: group, check mode": ECHOED,
    "changed: user, check mode": ECHOED,
    "changed: remove, check mode": ECHOED,
    "changed: key": ("ssh_public_key", "ssh_fingerprint"),
    "ok: key again": ("ssh_public_key", "ssh_fingerprint"),
    # useradd remarks on the folder that the Python module made before it.
    "changed: home under a missing folder": ("stderr",),
}


@pytest.fixture(scope="module")
def twins(lab):
    yield Twins(lab, CASES, OBSERVE, RESET)
    lab.sh(RESET)


@pytest.fixture
def host(lab):
    lab.sh(RESET)
    yield lab
    lab.sh(RESET)


def run_user(host, check=False, under="", **args):
    return host.module("ansible.builtin.user", {"name": "fa-cy", **args}, check=check, under=under)


def shadow(host):
    return host.sh("grep ^fa-cy: /etc/shadow").split(":")


@pytest.mark.versions
@pytest.mark.parametrize("name", CASES)
@pytest.mark.newest_core
def test_same_as_python(twins, name):
    twins.compare(name, IGNORED.get(name, ()))
    ours = twins.ours(name)
    assert name.startswith(outcome(ours)), ours


@pytest.mark.versions
def test_secrets_are_in_no_argument_or_result(host):
    passphrase = "open $(sesame) 'now'"
    trace = "strace -f -qq -s 999 -e trace=execve -o /srv/fa-trace"
    result = run_user(host, under=trace, password=HASH, ssh_key_passphrase=passphrase, **KEY)
    assert shadow(host)[1] == HASH
    seen = host.sh("cat /srv/fa-trace") + json.dumps(result)
    assert "ssh-keygen" in seen and "a" * 86 not in seen and "sesame" not in seen
    key = result["ssh_key_file"]
    assert host.sh(f'ssh-keygen -y -P "$(cat)" -f {key}', stdin=passphrase) == result["ssh_public_key"]
    assert "incorrect passphrase" in host.run(f"ssh-keygen -y -P '' -f {key}").stderr


def test_a_failed_forced_key_keeps_the_old_pair(host):
    first = run_user(host, ssh_key_file=".ssh/key", **KEY)
    assert run_user(host, ssh_key_file=".ssh/key", generate_ssh_key=True, ssh_key_type="no", force=True)["failed"]
    assert host.sh("cd /home/fa-cy/.ssh; ls -A; cat key.pub").splitlines() == [
        "key",
        "key.pub",
        first["ssh_public_key"],
    ]
    assert run_user(host, ssh_key_file=".ssh/key", force=True, **KEY)["ssh_public_key"] != first["ssh_public_key"]


def test_a_run_killed_before_the_password_is_finished_by_the_next(host):
    args = {"password": HASH, "update_password": "on_create"}
    host.put("/srv/fa-bin/chpasswd", "#!/bin/sh\nkill -9 $PPID\n", mode="755")
    request = json.dumps({"_ansible_module_name": "ansible.builtin.user", "name": "fa-cy", **args})
    assert host.run(f"PATH=/srv/fa-bin:$PATH {host.binary} --task", stdin=request).stdout == ""
    assert shadow(host)[1] == "!"
    assert [run_user(host, **args)["changed"] for _ in range(2)] == [True, False]
    assert shadow(host)[1] == HASH
    assert not host.succeeds("ls /etc/.gopack-new-user-fa-cy")


def test_a_failure_after_the_user_was_added_reports_the_change(host):
    result = run_user(host, generate_ssh_key=True, ssh_key_type="no")
    assert result["failed"] and result["changed"] and "ssh-keygen" in result["msg"]
    assert host.succeeds("id fa-cy")


def test_of_several_runs_at_once_one_adds_the_user(host):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: run_user(host, password=HASH), range(4)))
    assert sorted((result["failed"], result["changed"]) for result in results) == [(False, False)] * 3 + [(False, True)]


@pytest.mark.parametrize("args", [{"password_expire_account_disable": 3}, {"password_lock": False}, {"password": "!"}])
def test_settles(host, args):
    assert [run_user(host, **args)["changed"] for _ in range(2)] == [True, False]
    assert shadow(host)[1] == "!"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"name": "-D"}, "dash"),
        ({"name": "fa-cy\nroot"}, "control character"),
        ({"password": "x\nroot:y"}, "line break"),
        ({"group": "fa-none"}, "Group fa-none does not exist"),
        ({"local": True, "umask": "077"}, "'umask' can not be used with 'local'"),
        ({"password": HASH, "shell": "relative"}, "invalid shell"),
    ],
)
def test_bad_input_names_its_cause_and_adds_nothing(host, args, cause):
    result = run_user(host, **args)
    assert result["failed"] and not result["changed"] and cause in result["msg"], result
    assert not host.succeeds("grep ^fa- /etc/passwd || ls /etc/.gopack-new-user-fa-*")


@pytest.mark.versions
def test_the_minimum_password_age_is_set_or_refused_before_any_effect(host):
    result = run_user(host, password_expire_min=2)
    if SUITE == "bookworm":
        assert shadow(host)[3] == "2"
        assert outcome(run_user(host, password_expire_min=2)) == "ok"
    else:
        assert result["failed"] and "cannot set password_expire_min" in result["msg"]
        assert not host.succeeds("id fa-cy")


def test_before_core_2_21_append_needs_no_groups_and_groups_repeats_the_option(host):
    old = {"_ansible_version": "2.20.1"}
    assert run_user(host, groups=["users"], **old)["groups"] == "users"
    assert run_user(host, groups=["audio"], append=True, **old)["groups"] == "audio"
    result = run_user(host, append=True, **old)
    assert not result["failed"] and result["warnings"] and "groups" not in result


def test_without_usermod_the_files_are_edited(host):
    """As on Alpine. It runs on a private copy of /etc, in which shadow-utils and getent cannot be run."""
    run_user(host, uid=8320, password=HASH)
    host.sh("cp -a /etc /srv/fa-etc; mkdir /srv/fa-bin; ln -s /bin/busybox /srv/fa-bin/adduser")
    hide = "for name in useradd usermod groupmod chage getent; do mount --bind /dev/null $(command -v $name); done"
    hide += "; PATH=/srv/fa-bin:$PATH"
    host.put("/srv/fa-enter", f'#!/bin/sh -e\nmount --bind /srv/fa-etc /etc\n{hide}\nexec "$@"\n', mode="755")
    under = "unshare -m /srv/fa-enter"
    args = {"uid": 8321, "shell": "/bin/ash", "comment": "C Y", "home": "/srv/fa-home/cy", "move_home": True}
    args.update(password_lock=True, password_expire_min=2, **AGEING)
    first = run_user(host, under=under, **args)
    assert first["changed"] and not run_user(host, under=under, **args)["changed"], first.get("msg")
    assert host.module("ansible.builtin.group", {"name": "fa-cy", "gid": 8322}, under=under)["changed"]
    found = host.module("ansible.builtin.getent", {"database": "passwd", "key": "8321"}, under=under)
    assert found["ansible_facts"] == {
        "getent_passwd": {"fa-cy": ["x", "8321", "8322", "C Y", args["home"], "/bin/ash"]}
    }
    assert host.sh("grep ^fa-cy: /srv/fa-etc/shadow | cut -d: -f2,4-") == f"!{HASH}:2:90:5::23148:"
    assert host.sh("stat -c %u /srv/fa-home/cy/.profile; stat -c %a:%G /srv/fa-etc/shadow") == "8321\n640:shadow"

    # The mark makes the account count as one that adduser has only just made.
    host.sh("sed -i 's/^fa-cy:[^:]*/fa-cy:!/' /srv/fa-etc/shadow; touch /srv/fa-etc/.gopack-new-user-fa-cy")
    assert [run_user(host, under=under, _ansible_version="2.21.0")["changed"] for _ in range(2)] == [True, False]
    assert host.sh("grep ^fa-cy: /srv/fa-etc/shadow | cut -d: -f2") == "*"
