"""lxd_remote and lxd_trust, against the lab's LXD or Incus, and its client."""

import json
import uuid

import pytest
import yaml
from harness import lxd
from harness.lab import ADDRESS

pytestmark = pytest.mark.engines


class Client:
    """A fresh folder of lxc's settings on the lab's host."""

    def __init__(self, lab):
        self.lab = lab
        self.name = f"lx-{uuid.uuid4().hex[:8]}"
        self.top = f"/tmp/{self.name}"
        self.dir = f"{self.top}/lxc"

    def remote(self, check=False, **args):
        args = {"name": "hostb", "url": ADDRESS, "config_dir": self.dir, **args}
        return self.lab.module("lxd_remote", args, check=check, diff=True)

    def trust(self, check=False, **args):
        return self.lab.module("lxd_trust", {"name": self.name, **args}, check=check, diff=True)

    def lxc(self, command):
        return lxd.lxc(self.lab, command, config_dir=self.dir)

    def credential(self):
        return lxd.credential(self.lab, self.name)

    def files(self):
        return self.lab.sh(f"find {self.top} -type d -print -o -exec sha256sum {{}} + | sort", check=False)

    def settings(self):
        return self.lab.sh(f"cat {self.dir}/config.yml")

    def revoke(self):
        lxd.revoke(self.lab, self.lab.sh(f"cat {self.dir}/client.crt", check=False))


@pytest.fixture
def client(lab):
    client = Client(lab)
    yield client
    client.revoke()
    client.trust(state="absent")
    lab.sh(f"rm -rf {client.top}")


def outcomes(*results):
    return [result["msg"] if result["failed"] else result["changed"] for result in results]


def test_lxc_reads_what_a_play_wrote(lab, client):
    task = {"name": "hostb", "url": lxd.URL, "config_dir": client.dir}
    credential = client.credential()
    add, remove = ({"gopack.core.lxd_remote": {**task, **more}} for more in (credential, {"state": "absent"}))
    listing = {"raw": f"{lxd.client(client.dir)} list hostb: </dev/null"}
    nothing = {"raw": f"test ! -e {client.top}"}
    run = lab.play([{**add, "check_mode": True}, nothing, add, add, listing, remove, remove], args=["--diff", "-v"])
    assert run.outcomes == ["changed", "changed", "changed", "ok", "changed", "changed", "ok"]
    assert credential.get("token", lxd.PASSWORD) not in run.output
    assert "hostb" not in client.settings() + client.files()
    assert lab.sh(f"stat -c %a {client.dir}/client.key") == "600"


@pytest.mark.versions
def test_what_lxc_wrote_is_read_and_kept(lab, client):
    credential = client.credential()
    if lxd.INCUS:
        lab.sh(f"INCUS_CONF={client.dir} incus remote add hostb {credential['token']} </dev/null")
    else:
        client.lxc(f"remote add hostb {ADDRESS} --password {lxd.PASSWORD} --accept-certificate")
    respelt = {"url": lxd.URL + "/", "project": "default", **credential}
    assert outcomes(client.remote(), client.remote(**respelt)) == [False, False]
    lab.put(f"{client.dir}/config.yml", f"# mine\n{client.settings()}\nfuture: {{a: 1}} # kept\n")
    second = {"name": "no", "fingerprint": lxd.server_fingerprint(lab).upper(), "default": True}
    assert outcomes(client.remote(**second), client.remote(**second)) == [True, False]
    assert client.lxc("remote get-default") == "no"
    assert client.lxc("project list -f csv")
    assert "# mine" in client.settings() and "future: {a: 1} # kept" in client.settings()
    assert client.remote(name="no", state="absent")["actions"] == ["unpin", "remove", "set_default"]
    assert client.lxc("remote get-default") == "local"


@pytest.mark.versions
def test_the_engines_own_folder_is_shared_with_its_client(lab, client):
    home, token = {"HOME": client.top}, lxd.token(lab, client.name).split()[-1]
    client.dir = f"{client.top}/.config/{lxd.CLIENT}"
    added = lab.module("lxd_remote", {"name": "ours", "token": token}, env=home)
    assert added["config_dir"] == client.dir
    own = f"HOME={client.top} {lxd.CLIENT}"
    lab.sh(f"{own} list ours: </dev/null && {own} remote add theirs {ADDRESS} --accept-certificate </dev/null")
    task = {"name": "theirs:default", "engine": lxd.ENGINE}
    assert outcomes(lab.module("lxd_profile", task, env=home)) == [False]
    other = "lxd" if lxd.INCUS else "incus"
    lxd.refused(lab, "lxd_profile", {**task, "engine": other}, 'remote named "theirs"', env=home)
    lxd.refused(lab, "lxd_profile", {"name": "default", "engine": other}, f"/var/lib/{other}/unix.socket")


@pytest.mark.versions
def test_a_spent_token_is_no_change(lab, client):
    token = lxd.token(lab, client.name)
    results = [client.remote(url=None, token=token), client.remote(url=None, token=token), client.remote(token=token)]
    assert outcomes(*results) == [True, False, False]
    assert token.split()[-1] not in json.dumps(results)
    client.lxc("list hostb:")
    client.revoke()
    assert "refused the token" in client.remote(token=token)["msg"]


@pytest.mark.versions
def test_a_failure_writes_nothing_and_trusts_nothing(lab, client):
    fingerprint, credential = lxd.server_fingerprint(lab), client.credential()
    for args, reason in [
        ({"password": lxd.PASSWORD}, fingerprint),
        ({"password": lxd.PASSWORD, "fingerprint": "ab" * 32, "accept_certificate": True}, fingerprint),
        ({"password": lxd.PASSWORD, "fingerprint": fingerprint[:12]}, "64"),
        ({"password": "wrong", "accept_certificate": True}, "refused the password"),
        ({**credential, "project": "lx-none"}, 'no project "lx-none"'),
        ({"accept_certificate": True}, "does not trust this client"),
        ({"token": "nonsense"}, "not an LXD trust token"),
        ({**credential, "url": f"{ADDRESS}:1"}, "cannot reach LXD"),
        ({**credential, "url": f"http://{ADDRESS}"}, "https://"),
        ({"password": lxd.PASSWORD, "url": None}, "needs url or token"),
        ({**credential, "name": "../a"}, "cannot name a remote"),
        ({**credential, "name": "local"}, "built into lxc"),
        ({"name": "ubuntu", "state": "absent"}, "built into lxc"),
    ]:
        result = client.remote(**args)
        assert result["failed"] and not result["changed"] and reason in result["msg"], (args, result)
        assert client.files() == ""
        assert result.get("client_fingerprint") not in lxd.trusted(lab)


def test_a_name_that_no_remote_can_have_is_absent(client):
    assert outcomes(client.remote(name="../a", state="absent")) == [False]
    assert client.files() == ""


def test_a_changed_certificate_needs_a_new_fingerprint(lab, client):
    added = client.remote(**client.credential())
    lab.sh(f"cp {client.dir}/client.crt {client.dir}/servercerts/hostb.crt")
    before = client.files()
    for result in (
        client.remote(accept_certificate=True),
        lab.module("lxd_profile", {"name": "hostb:default", "config_dir": client.dir}),
        lab.module("lxd_profile", {"name": "default", "url": lxd.URL, "config_dir": client.dir}),
    ):
        assert added["fingerprint"] in result["msg"] and added["client_fingerprint"] in result["msg"]
    assert client.files() == before
    assert client.remote(fingerprint=added["fingerprint"])["actions"] == ["pin"]
    client.revoke()
    assert "does not trust" in client.remote()["msg"]
    assert client.remote(**client.credential())["actions"] == ["enrol"]
    client.lxc("list hostb:")


def test_a_bare_url_is_verified(lab, client):
    client.remote(**client.credential())
    lab.sh(f"mv {client.dir}/servercerts/hostb.crt {client.top}/server.crt")
    task = {"name": "default", "url": lxd.URL, "config_dir": client.dir}
    for name in ("lxd_profile", "community.general.lxd_profile"):
        assert lxd.server_fingerprint(lab) in lab.module(name, task)["msg"]
    task["server_cert"] = f"{client.top}/server.crt"
    assert outcomes(lab.module("lxd_profile", task)) == [False]


@pytest.mark.only_on("bookworm")
def test_a_module_enrols_with_the_trust_password(lab, client):
    client.remote(**client.credential())
    client.revoke()
    task = {"name": "default", "url": lxd.URL, "config_dir": client.dir, "trust_password": lxd.PASSWORD}
    assert outcomes(lab.module("lxd_profile", task), lab.module("lxd_profile", task)) == [True, False]


def test_other_kinds_of_remote(client):
    for args in (
        {"name": "socket", "url": f"unix:{lxd.SOCKET}"},
        {"name": "public", "public": True, "accept_certificate": True},
        {"name": "streams", "url": "https://images.invalid/lxd", "protocol": "simplestreams"},
    ):
        assert outcomes(client.remote(**args), client.remote(**args)) == [True, False]
    assert "client.key" not in client.files()
    client.lxc("list socket:")
    client.lxc("image list public:")
    assert json.loads(client.lxc("remote list -f json"))["streams"]["Protocol"] == "simplestreams"


def test_twenty_at_once_lose_none(lab, client):
    names = [f"r{number}" for number in range(20)]
    task = {"_ansible_module_name": "lxd_remote", "url": ADDRESS, **client.credential()}
    requests = [json.dumps({**task, "name": name}) for name in names]
    forks = "".join(f"echo '{request}' | LXD_CONF={client.dir} {lab.binary} --task & " for request in requests)
    results = [json.loads(line) for line in lab.sh(forks + "wait").splitlines()]
    assert [result["changed"] for result in results] == [True] * 20
    assert len({result["client_fingerprint"] for result in results}) == 1
    assert set(yaml.safe_load(client.settings())["remotes"]) == {*names, "local", "images"}
    client.lxc("list r19:")


@pytest.mark.versions
def test_one_play_enrols_a_controller_with_no_password(lab, client, tmp_path):
    remote = {"name": "hostb", "token": "{{ trust.token }}", "config_dir": str(tmp_path)}
    tasks = [
        {"gopack.core.lxd_trust": {"name": client.name}, "register": "trust"},
        {"gopack.core.lxd_remote": remote, "delegate_to": "localhost"},
    ]
    revoke = {"gopack.core.lxd_trust": {"name": f"hostb:{client.name}", "state": "absent", "config_dir": str(tmp_path)}}
    assert lab.play(tasks, args=["--check"]).outcomes == ["changed", "changed"] and not list(tmp_path.iterdir())
    run = lab.play([*tasks, *tasks, {**revoke, "delegate_to": "localhost"}])
    assert run.outcomes == ["changed", "changed", "ok", "ok", "changed"]
    assert run[2]["fingerprints"] == [run[1]["client_fingerprint"]]
    assert run[1]["client_fingerprint"] not in lxd.trusted(lab)


@pytest.mark.versions
def test_tokens_are_reused_replaced_and_revoked(lab, client):
    assert client.trust(check=True)["changed"] and client.name not in lxd.lxc(lab, "config trust list-tokens")
    first, again = client.trust(), client.trust()
    assert outcomes(first, again) == [True, False] and first["token"] == again["token"] != ""
    assert first["token"] not in json.dumps(first["diff"])
    confined = client.trust(projects=["default"])
    assert confined["actions"] == ["revoke_token", "issue_token"]
    assert client.remote(token=first["token"])["failed"]
    fingerprint = client.remote(token=confined["token"])["client_fingerprint"]
    assert lxd.trusted(lab)[fingerprint]["projects"] == ["default"]
    assert outcomes(client.trust(), client.trust(restricted=False), client.trust(restricted=False)) == [
        False,
        True,
        False,
    ]
    assert not lxd.trusted(lab)[fingerprint]["restricted"]
    assert client.trust(force=True)["token"]
    assert client.trust(name=None, fingerprint=fingerprint[:12], state="absent")["actions"] == ["revoke"]
    assert client.trust(state="absent")["actions"] == ["revoke_token"]
    by_certificate = {"certificate": f"{client.dir}/client.crt"}
    assert outcomes(client.trust(**by_certificate), client.trust(**by_certificate)) == [True, False]
    client.lxc("list hostb:")
