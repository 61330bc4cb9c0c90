"""setup against the Python module, key by key."""

import re

import pytest
from harness.lab import PEER_PYTHON
from harness.tools import CORES, ROOT

DIR = "/opt/fa-facts"
FIXTURES = ROOT / "modules/facts/testdata"
DISTRIBUTIONS = sorted(path.name for path in FIXTURES.iterdir())
# These move between two runs, so only their shapes are compared.
MOVING = re.compile(
    r"date_time\.(?!tz)|loadavg|uptime_seconds|memfree_mb|swapfree_mb|memory_mb\.\w+\.(free|used|cached)"
    r"|mounts\..*\.(size|block|inode)_(available|used)|env\.(SSH_|XDG_SESSION_ID|_$)"
)
# A network of its own, so that other tests' containers do not come and go in it. Nothing is attached to it.
# It must not change between two runs. A link that comes up before addrgenmode is set gains an address a second or two
# later, so those are two commands. A bridge's state follows its port's, also a little later.
NETWORK = """
ip link set lo up
ip link add fa-bridge address 02:00:00:00:00:01 type bridge
ip link add fa0 address 02:00:00:00:00:02 type veth peer name fa1 address 02:00:00:00:00:03
ip link set fa1 master fa-bridge
for link in fa0 fa1 fa-bridge; do ip link set $link addrgenmode none; ip link set $link up; done
until [ "$(ip -o link show up | grep -c 'state UP')" = 3 ]; do sleep 0.1; done
ip address add 192.0.2.2/24 brd + dev fa0
ip address add 192.0.2.3/24 dev fa0
ip address add 198.51.100.2/25 dev fa0 label fa0:web
ip address add 2001:db8::2/64 dev fa0 nodad
ip address add fe80::2/64 dev fa0 nodad
ip route add default via 192.0.2.1
ip -6 route add default via 2001:db8::1
"""
# Runs an interpreter in that network, and under the release files of $DISTRIBUTION if that is set.
WRAPPER = f"""#!/bin/sh
[ "$DISTRIBUTION" ] || exec nsenter --net=/run/netns/fa-facts unshare -m sh -c \\
  'mount -t sysfs none {DIR}/sys && mount --bind {DIR}/sys /sys && exec "$@"' - %s "$@"
exec unshare -m sh -c 'mount --bind {DIR}/$DISTRIBUTION/etc /etc && exec "$@"' - %s "$@"
"""
LOCAL_FACTS = {
    "json.fact": '{"a": [1, 2.0, null], "é": "x"}',
    "ini.fact": "# note\r\n[DEFAULT]\r\nbase=/srv\r\n[Main]\r\nKey : %(base)s/x\r\nlong = a\r\n  b\r\nrate=5%%",
    "empty.fact": "",
    "ignored.txt": "no",
}


@pytest.fixture(scope="module")
def host(lab):
    clean = f"rm -rf {DIR}; ip netns delete fa-facts 2>/dev/null; true"
    lab.sh(clean)
    lab.sh(f"mkdir -p {DIR}/sys; ip netns add fa-facts; nsenter --net=/run/netns/fa-facts sh -e", stdin=NETWORK)
    for name, path in {"python": PEER_PYTHON, "gopack": lab.binary}.items():
        lab.put(f"{DIR}/{name}", WRAPPER % (path, path), mode="755")
    for name, content in LOCAL_FACTS.items():
        lab.put(f"{DIR}/facts.d/{name}", content)
    lab.put(f"{DIR}/facts.d/program.fact", "#!/bin/sh\necho '{\"ran\": true}'\n", mode="755")
    yield lab
    lab.sh(clean)


def gather(host, tasks, **options):
    """Each task's facts from Python and from gopack."""
    sides = []
    for name in ("python", "gopack"):
        run = host.play(tasks, play={"vars": {"ansible_python_interpreter": f"{DIR}/{name}"}}, **options)
        sides.append([result.get("ansible_facts", "failed") for result in run])
    return list(zip(*sides))


def flatten(value, path=""):
    if path == "mounts":
        # Containers' mounts come and go with other tests, and namespaces' with each run.
        value = {mount["mount"]: mount for mount in value if not mount["mount"].startswith(("/var/", "/run/netns"))}
    if isinstance(value, dict) and value:
        prefix = path + "." if path else ""
        parts = (flatten(item, prefix + (key if path else key.removeprefix("ansible_"))) for key, item in value.items())
        return {key: item for part in parts for key, item in part.items()}
    if re.search("interfaces$|_tech_|all_ipv", path):
        value = sorted(value)
    return {path: type(value).__name__ if MOVING.match(path) else value}


def differences(theirs, ours):
    theirs, ours = flatten(theirs), flatten(ours)
    pairs = {key: (theirs.get(key, "absent"), ours.get(key, "absent")) for key in {*theirs, *ours}}
    return "\n".join(f"{key}: Python {a!r}, gopack {b!r}" for key, (a, b) in sorted(pairs.items()) if a != b)


def lacking():
    """The facts that the manual says a host without Python lacks."""
    section = (ROOT / "docs/guides/facts.md").read_text().split("## Facts that need Python")[1].split("\n## ")[0]
    return set(re.findall(r"^\| `(\w+)` ", section, re.MULTILINE))


@pytest.mark.versions
@pytest.mark.parametrize("user", ["root", pytest.param("core", marks=pytest.mark.long)])
@pytest.mark.newest_core
def test_every_fact_equals_pythons_or_is_listed_in_the_manual(host, user):
    task = {"ansible.builtin.setup": {"fact_path": f"{DIR}/facts.d"}}
    if user == "root":
        [(theirs, ours)] = gather(host, [task])
        assert ours["ansible_default_ipv4"]["gateway"] == "192.0.2.1"
    else:
        # Only root can enter the private network, and the lab's own changes with other tests.
        task["ansible.builtin.setup"]["gather_subset"] = "all,!network"
        theirs, ours = (host.play([task], user, name)[0]["ansible_facts"] for name in ("python", "gopack"))
    assert set(theirs) - set(ours) == {name for name in lacking() if name in theirs}
    theirs = {name: fact for name, fact in theirs.items() if name not in lacking()}
    # Python puts this in its own environment when it finds the C locale.
    theirs["ansible_env"].pop("LC_CTYPE", None)
    assert not differences(theirs, ours)
    assert ours["ansible_local"]["ini"]["Main"]["key"] == "/srv/x"


@pytest.mark.long
@pytest.mark.parametrize("core", CORES)
def test_gather_facts_on_each_controller(lab, core):
    task = {"ansible.builtin.debug": {"msg": "{{ ansible_facts.os_family }} {{ ansible_facts.lo.ipv4.address }}"}}
    run = lab.play([task], interpreter="gopack", play={"gather_facts": True}, core=core)
    assert run[-1]["msg"] == "Debian 127.0.0.1"


def test_with_a_python_on_the_host_no_fact_is_lost(host):
    task = {"ansible.builtin.setup": {"filter": "ansible_python*"}, "environment": {"GOPACK_PYTHON": PEER_PYTHON}}
    [(theirs, ours)] = gather(host, [task])
    assert ours == theirs and set(ours) == {"ansible_python", "ansible_python_version"}


def test_python_gathers_when_ohai_is_installed(host):
    host.put(f"{DIR}/bin/ohai", "#!/bin/sh\necho '{\"answer\": 42}'\n", mode="755")
    task = {"ansible.builtin.setup": {"gather_subset": "!all,!min,ohai"}}
    path = {"PATH": f"{DIR}/bin:/usr/bin:/bin"}
    tasks = [{**task, "environment": {**path, "GOPACK_PYTHON": PEER_PYTHON}}, {**task, "environment": path}]
    with_python, without = host.play(tasks, interpreter="gopack")
    assert with_python["ansible_facts"]["ohai_answer"] == 42
    assert "ohai_answer" not in without["ansible_facts"] and "ohai" in str(without["warnings"])


@pytest.mark.newest_core
def test_subsets_and_filters_select_the_same_names(host):
    choices = [
        {"gather_subset": "!all"},
        {"gather_subset": "!all,!min"},
        {"gather_subset": "!all,!min,default_ipv4"},
        {"gather_subset": "!hardware,!network,!user"},
        {"gather_subset": "virtual,!dns"},
        {"gather_subset": "!all", "filter": "ansible_service_mgr"},
        {"gather_subset": "min", "filter": ["distribution*", "ansible_[!a-t]ser_?id", "pkg_mgr"]},
        {"gather_subset": "nonsense"},
    ]
    tasks = [{"ansible.builtin.setup": args, "ignore_errors": True} for args in choices]
    for args, (theirs, ours) in zip(choices, gather(host, tasks)):
        assert set(ours) == set(theirs) - lacking(), args


@pytest.mark.newest_core
def test_distributions_are_named_as_python_names_them(host):
    script = [f"mkdir -p {DIR}/{name}/etc; cp /etc/passwd /etc/ld.so.cache {DIR}/{name}/etc" for name in DISTRIBUTIONS]
    for path in FIXTURES.glob("*/etc/*"):
        script.append(f"cat >{DIR}/{path.relative_to(FIXTURES)} <<'END'\n{path.read_text()}END")
    host.sh("sh -e", stdin="\n".join(script))
    task = {"ansible.builtin.setup": {"gather_subset": "!all,!min,distribution,lsb"}}
    found = gather(host, [{**task, "environment": {"DISTRIBUTION": name}} for name in DISTRIBUTIONS])
    theirs, ours = (dict(zip(DISTRIBUTIONS, side)) for side in zip(*found))
    assert not differences(theirs, ours)
    assert ours["flatcar"]["ansible_os_family"] == "Flatcar"


def test_a_hung_program_costs_only_its_own_facts(host):
    host.put(f"{DIR}/slow/capsh", "#!/bin/sh\nexec sleep 600\n", mode="755")
    args = {"gather_subset": "min", "gather_timeout": 1}
    result = host.module("ansible.builtin.setup", args, env={"PATH": f"{DIR}/slow:/usr/bin:/bin"})
    assert result["ansible_facts"]["ansible_system_capabilities"] == "N/A"
    assert result["ansible_facts"]["ansible_distribution"] == "Debian"
    assert "capsh did not finish" in str(result["warnings"])


def test_a_broken_local_fact_is_reported_and_spares_the_others(host):
    host.put(f"{DIR}/broken/bad.fact", "#!/bin/sh\necho why >&2; exit 3\n", mode="755")
    host.put(f"{DIR}/broken/good.fact", "\ufeff[1]")
    result = host.module("ansible.builtin.setup", {"fact_path": f"{DIR}/broken", "filter": "ansible_local"})
    local = result["ansible_facts"]["ansible_local"]
    assert local["good"] == [1] and "status 3: why" in local["bad"] and result["warnings"] == [local["bad"]]
