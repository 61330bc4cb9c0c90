"""The modules for system settings, access and archives, through ansible-playbook on a host with no Python."""

import io
import subprocess
import tarfile

import pytest
import yaml
from harness.lab import ADDRESS, SSH_OPTIONS

CLEANUP = """userdel -r sy-deploy; umount /srv/sy/disk
rm -rf /srv/sy /etc/sudoers.d/sy /etc/sysctl.d/sy.conf /etc/cron.d/sy
sysctl net.ipv4.tcp_fin_timeout=60; iptables -D INPUT -p tcp --dport 8099 -j DROP"""

PLAY = """
- ansible.posix.authorized_key: {user: sy-deploy, key: "{{ lookup('file', 'sy-key.pub') }}", key_options: no-pty}
- community.general.sudoers: {name: sy, user: sy-deploy, commands: /usr/bin/id}
- sysctl: name=net.ipv4.tcp_fin_timeout value=33 sysctl_file=/etc/sysctl.d/sy.conf
- timezone: name=Etc/UTC
- locale_gen: name=C.UTF-8
- cron: {name: sy, cron_file: sy, user: sy-deploy, special_time: yearly, job: "true"}
- iptables: {chain: INPUT, protocol: tcp, destination_port: 8099, jump: DROP}
- unarchive: {src: sy-site.tar.xz, dest: /srv/sy, owner: sy-deploy, extra_opts: [--strip-components=1]}
- unarchive: {src: sy-site.tar.xz, dest: /srv/sy, creates: /srv/sy}
"""


@pytest.fixture
def host(lab):
    lab.sh(CLEANUP, check=False)
    lab.sh("useradd -m -p '*' sy-deploy && mkdir /srv/sy")
    yield lab
    lab.sh(f"systemctl stop user-$(id -u sy-deploy).slice; {CLEANUP}", check=False)


def test_a_play_sets_a_host_up_and_then_changes_nothing(host):
    key = host.scratch / "sy-key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with tarfile.open(host.scratch / "sy-site.tar.xz", "w:xz") as site:
        page = tarfile.TarInfo("site-1/index.html")
        page.size = 5
        site.addfile(page, io.BytesIO(b"hello"))
    tasks = yaml.safe_load(PLAY)
    passes = [{"block": tasks, "check_mode": True}, {"block": tasks}, {"block": tasks}]

    run = host.play(passes, host="core", interpreter="gopack", play={"become": True})

    first = ["changed", "changed", "changed", "ok", "ok", "changed", "changed", "changed", "skipped"]
    assert run.outcomes == first + first + [word.replace("changed", "ok") for word in first]
    assert not any(result.get("warnings") for result in run)
    login = ["ssh", "-i", key, *SSH_OPTIONS, "-oBatchMode=yes", f"sy-deploy@{ADDRESS}", "sudo -n id -un"]
    assert host.controller(login, text=True).stdout == "root\n"
    assert host.sh("cat /srv/sy/index.html; stat -c ' %U' /srv/sy/index.html") == "hello sy-deploy"
    assert (
        host.sh("sysctl -n net.ipv4.tcp_fin_timeout; cat /etc/cron.d/sy") == "33\n#Ansible: sy\n@yearly sy-deploy true"
    )
    assert host.succeeds("iptables -C INPUT -p tcp --dport 8099 -j DROP")


MORE = """
- mount: {path: /srv/sy/disk, src: tmpfs, fstype: tmpfs, state: mounted, fstab: /srv/sy/fstab}
- ini_file: {path: /srv/sy/disk/parts/1.ini, section: s, option: a, value: "1"}
- pam_limits: {dest: /srv/sy/disk/parts/2.conf, domain: sy, limit_type: soft, limit_item: core, value: 0}
- known_hosts: {path: /srv/sy/disk/parts/3.hosts, name: sy, key: sy ssh-rsa AAAA}
- assemble: {src: /srv/sy/disk/parts, dest: /srv/sy/disk/whole}
- assemble: {src: sy-parts, dest: /srv/sy/disk/sent, remote_src: false}
- acl: {path: /srv/sy/disk/whole, entry: "user:sy-deploy:rw", state: present}
- community.general.archive: {path: /srv/sy/disk/parts, dest: /srv/sy/parts.zip, format: zip}
- capabilities: {path: /srv/sy/parts.zip, capability: cap_net_raw+ep}
- git: {repo: /srv/sy/repo, dest: /srv/sy/disk/clone}
- hostname: {name: lab}
"""


def test_the_other_modules_answer_to_their_short_names(host):
    host.sh(
        "git init -q /srv/sy/repo && git -C /srv/sy/repo -c user.name=t -c user.email=t@t commit --allow-empty -m 1"
    )
    (host.scratch / "sy-parts").mkdir(exist_ok=True)
    (host.scratch / "sy-parts/one").write_text("sent")
    tasks = yaml.safe_load(MORE)
    tasks.append({"ansible.builtin.assert": {"that": "ansible_facts.nodename == 'lab'"}})

    run = host.play([{"block": tasks}, {"block": tasks}], interpreter="gopack")

    assert run.outcomes == ["changed"] * 10 + ["ok"] * 14
    assert host.sh("cat /srv/sy/disk/{whole,sent}") == "[s]\na = 1\nsy\tsoft\tcore\t0\nsy ssh-rsa AAAA\nsent"
