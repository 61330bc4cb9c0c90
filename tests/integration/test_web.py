"""get_url and uri against the Python modules, and where they are meant to do better."""

import hashlib
import json
from urllib.parse import urlencode

import pytest
from harness.lab import PEER_PYTHON, outcome
from harness.tools import ROOT
from harness.twins import Twins
from harness.web_server import CONTENT, PASSWORD

DIR = "/opt/fa-web"
OUT = f"{DIR}/out"
HTTP, HTTPS, MUTUAL = "http://127.0.0.1:8300", "https://127.0.0.1:8301", "https://127.0.0.1:8302"
SHA256 = hashlib.sha256(CONTENT).hexdigest()
RESET = f"rm -rf {OUT}; mkdir {OUT}; echo old >{OUT}/old; chmod 640 {OUT}/old; chown core {OUT}/old"
OBSERVE = f"""
cd {OUT}; find . -type f -printf '%p %m %u ' -exec md5sum {{}} ';' | sed 's/\\.[0-9]*\\.20[^ ]*~/.BACKUP/g' | sort
"""
LOGIN = {"url_username": "me", "url_password": PASSWORD}


def reply(**query):
    """A URL that answers with this `status`, this `text` and these headers."""
    return f"{HTTP}/reply?{urlencode(query)}"


def get_url(url, dest="file", check=False, **args):
    return {"ansible.builtin.get_url": {"url": url, "dest": f"{OUT}/{dest}", **args}, "check_mode": check}


def uri(url=f"{HTTP}/echo", env=None, **args):
    return {"ansible.builtin.uri": {"url": url, **args}, "environment": env or {}}


FORM = {"a": "é", "b": {"content": "x", "filename": "b.json"}, "c": {"filename": f"{DIR}/upload"}}
FORM["d"] = {"filename": f"{DIR}/upload", "multipart_encoding": "base64"}
FORM["e"] = {"content": "text", "multipart_encoding": "base64"}
SUMS = reply(text=f"{'0' * 64}  other\n{SHA256} *./tool\n")
# Each name starts with the outcome that both sides must have.
CASES = {
    "changed: check mode": get_url(f"{HTTP}/dated", check=True),
    "changed: download": get_url(f"{HTTP}/dated", mode="0600", owner="core"),
    "ok: not modified": get_url(f"{HTTP}/dated"),
    "ok: forced, same content": get_url(f"{HTTP}/dated", force=True),
    "changed: checksum matches, mode does not": get_url(f"{HTTP}/tool", checksum=f"sha256:{SHA256}", mode="0755"),
    "ok: checksum from a list": get_url(f"{HTTP}/tool", checksum=f"sha256:{SUMS}"),
    "failed: not in the list": get_url(f"{HTTP}/absent", checksum=f"sha256:{SUMS}"),
    "failed: wrong checksum": get_url(f"{HTTP}/tool", "old", checksum="md5:" + "0" * 32),
    "failed: cut short": get_url(f"{HTTP}/cut", "old"),
    "failed: 404": get_url(reply(status=404), "old"),
    "failed: no folder": get_url(f"{HTTP}/tool", "none/file"),
    "changed: replace with a backup": get_url(f"{HTTP}/gzip", "old", backup=True),
    "changed: named by the redirect": get_url(reply(status=302, Location="/tool-1.2"), ""),
    "changed: named by the server": get_url(reply(**{"Content-Disposition": 'attachment; filename="../up"'}), ""),
    "changed: packed": get_url(f"{HTTP}/gzip", "packed", decompress=False),
    "changed: digest": get_url(f"{HTTP}/digest", "digest", **LOGIN),
    "failed: unknown authority": get_url(f"{HTTPS}/tool", "tls"),
    "changed: unchecked": get_url(f"{HTTPS}/tool", "tls", validate_certs=False),
    "ok: plain request": uri(headers={"X-Number": 1, "Host": "other"}, force=True),
    "ok: json": uri(method="post", body_format="json", body={"z": [1, 2.0, None, True], "a": 'é"<😀'}),
    "ok: form": uri(method="PUT", body_format="form-urlencoded", body={"a b": ["é&", 2], "c": None, "d": "~*"}),
    "ok: multipart": uri(method="POST", body_format="form-multipart", body=FORM, remote_src=True),
    "ok: file as body": uri(method="POST", src=f"{DIR}/upload", remote_src=True),
    "ok: charset": uri(reply(text="é", **{"Content-Type": "text/plain; charset=ISO-8859-1"}), return_content=True),
    "ok: gbk": uri(reply(text="\xd6\xd0", **{"Content-Type": "text/plain; charset=gbk"}), return_content=True),
    "ok: cookie across a redirect": uri(reply(status=302, Location="/echo", **{"Set-Cookie": "id=7; Path=/"})),
    "ok: 307 keeps the body": uri(reply(status=307, Location="/echo"), method="POST", body="x", follow_redirects="all"),
    "ok: 303 drops it": uri(reply(status=303, Location="/echo"), method="PUT", body="x", follow_redirects="all"),
    "ok: unredirected": uri(reply(status=301, Location="/echo"), headers={"K": "v"}, unredirected_headers=["k"]),
    "ok: POST is not redirected": uri(reply(status=302, Location="/echo"), method="POST", status_code=302),
    "failed: status": uri(reply(status=500, text="[1]", **{"Content-Type": "application/json"}), return_content=True),
    "failed: no socket": uri(unix_socket=f"{DIR}/none"),
    "ok: basic after a challenge": uri(f"{HTTP}/basic", **LOGIN),
    "failed: wrong password": uri(f"{HTTP}/basic", user="me", password="not-this-one"),
    "ok: netrc": uri(f"{HTTP}/basic", env={"NETRC": f"{DIR}/netrc"}),
    "ok: proxy": uri(f"{HTTP}/echo", env={"http_proxy": HTTP}),
    "ok: no_proxy": uri(f"{HTTP}/echo", env={"http_proxy": HTTP, "no_proxy": "a, 127.0.0.1"}),
    "ok: socket": uri(unix_socket=f"{DIR}/socket"),
    "ok: mutual TLS": uri(
        f"{MUTUAL}/echo", ca_path=f"{DIR}/cert.pem", client_cert=f"{DIR}/cert.pem", client_key=f"{DIR}/key.pem"
    ),
    "changed: dest": uri(f"{HTTP}/dated/saved", dest=OUT, mode="0600", return_content=True),
    "ok: dest not modified": uri(f"{HTTP}/dated", dest=f"{OUT}/saved", status_code=[200, 304]),
    "ok: creates": uri(creates=OUT),
}
UNSTABLE = ("elapsed", "src", "backup_file")
IGNORED = {
    # Python gives the checksum of the empty answer to its HEAD.
    "changed: check mode": ("checksum_src", "status_code"),
    "ok: not modified": ("checksum_src", "checksum_dest"),
}


@pytest.fixture(scope="module")
def server(lab):
    clean = f"systemctl stop fa-web 2>/dev/null; rm -rf {DIR}"
    lab.sh(clean)
    lab.put(f"{DIR}/server.py", (ROOT / "tests/harness/web_server.py").read_text())
    lab.put(f"{DIR}/upload", "one\ntwo\n")
    lab.put(f"{DIR}/netrc", f"# mine\nmachine 127.0.0.1\n  login me password {PASSWORD}\n", mode="600")
    lab.sh(
        f"cd {DIR} && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        f" && systemd-run --collect --unit fa-web --same-dir {PEER_PYTHON} server.py"
        " && timeout 60 sh -c 'until [ -S socket ]; do sleep 0.1; done'"
    )
    yield lab
    lab.sh(clean)


@pytest.fixture(scope="module")
def twins(server):
    return Twins(server, CASES, OBSERVE, RESET)


@pytest.fixture
def host(server):
    server.sh(RESET)
    return server


def download(host, url, check=False, under="", **args):
    return host.module("ansible.builtin.get_url", {"url": url, "dest": f"{OUT}/old", **args}, check, under=under)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.newest_core
def test_same_as_python(twins, name):
    on_failure = ("status", "json", "content", "redirected")
    # Each side has its own words for a connection that fails.
    on_failure += ("status_code",) if twins.ours(name).get("status_code") == -1 else ("response",)
    twins.compare(name, UNSTABLE + IGNORED.get(name, ()), on_failure)
    ours = twins.ours(name)
    assert name.startswith(outcome(ours)), ours


def test_check_mode_agrees_with_the_real_run(host):
    for args in ({}, {}, {"mode": "0600"}, {"mode": "0600", "force": True}):
        before = host.sh(OBSERVE)
        predicted = download(host, f"{HTTP}/tool", check=True, **args)["changed"]
        assert host.sh(OBSERVE) == before
        assert download(host, f"{HTTP}/tool", **args)["changed"] == predicted == (host.sh(OBSERVE) != before)


def test_attributes_are_set_although_the_server_has_nothing_newer(host):
    assert [download(host, f"{HTTP}/dated", mode="0600")["changed"] for _ in range(2)] == [True, False]
    assert host.sh(f"stat -c %a {OUT}/old; cat {OUT}/old") == "600\nold"


def test_uri_reports_a_change_only_when_dest_changes(host):
    args = {"url": f"{HTTP}/tool", "dest": f"{OUT}/old"}
    assert [host.module("ansible.builtin.uri", args)["changed"] for _ in range(2)] == [True, False]


def test_a_local_file(host):
    assert [download(host, f"file://{DIR}/netrc")["changed"] for _ in range(2)] == [True, False]
    assert host.succeeds(f"cmp {DIR}/netrc {OUT}/old")


def test_a_silent_server_or_a_kill_leaves_the_old_file_and_nothing_else(host):
    result = download(host, f"{HTTP}/stall", timeout=1)
    assert result["failed"] and "timeout" in result["msg"]
    args = {"_ansible_module_name": "ansible.builtin.get_url", "url": f"{HTTP}/stall", "dest": f"{OUT}/old"}
    assert host.run(f"timeout -s KILL 1 {host.binary} --task", stdin=json.dumps(args)).stdout == ""
    assert host.sh(f"cd {OUT}; ls -A; cat old") == "old\nold"


def test_credentials_stay_with_their_host_and_out_of_results(host):
    def authorization(location):
        args = {"url": reply(status=302, Location=location), "force_basic_auth": True, **LOGIN}
        return host.module("ansible.builtin.uri", args)["json"]["headers"].get("authorization")

    assert authorization("/echo").startswith("Basic ")
    assert authorization("http://localhost:8300/echo") is None
    result = download(host, f"http://me:{PASSWORD}@127.0.0.1:8300/basic")
    assert result["changed"] and PASSWORD not in json.dumps(result)


def test_a_response_header_cannot_set_ansibles_own_keys(host):
    url = reply(**{"Failed": "yes", "Changed": "yes", "Ansible-Facts": "x", "X-Fine": "yes"})
    result = host.module("ansible.builtin.uri", {"url": url})
    assert (result["failed"], result["changed"], result["x_fine"]) == (False, False, "yes")
    assert "ansible_facts" not in result


@pytest.mark.parametrize("megabytes", [128, pytest.param(1024, marks=pytest.mark.long)])
def test_a_large_download_is_streamed(host, megabytes):
    result = download(host, f"{HTTP}/zeros?mb={megabytes}", under=f"/usr/bin/time -f %M -o {OUT}/kilobytes")
    assert result["size"] == megabytes << 20
    assert int(host.sh(f"cat {OUT}/kilobytes")) < 50 << 10
