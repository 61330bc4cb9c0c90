"""Stands in for libselinux's Python binding, on the files that the cases put where the kernel's would be."""

import re
from pathlib import Path

KERNEL = Path("/sys/fs/selinux")


def is_selinux_enabled():
    return (KERNEL / "enforce").exists()


def selinux_getpolicytype():
    return 0, re.search(r"(?m)^SELINUXTYPE=(.*)", Path("/etc/selinux/config").read_text())[1]


def security_getenforce():
    return int((KERNEL / "enforce").read_text())


def security_setenforce(value):
    (KERNEL / "enforce").write_text(str(value))


def security_get_boolean_active(name):
    return int((KERNEL / "booleans" / name).read_text()[0])


def security_set_boolean(name, value):
    (KERNEL / "booleans" / name).write_text(f"{value} {value}")
    return 0


def security_commit_booleans():
    return 0
