"""Lays the working tree, or a release, out as an installed collection, for this machine's platform alone."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .tools import ROOT, unavailable

GO_ENV = {**os.environ, "GOTOOLCHAIN": "go1.27.3", "CGO_ENABLED": "0"}


@dataclass
class Build:
    collections: Path  # for ANSIBLE_COLLECTIONS_PATH
    root: Path  # the collection itself
    binary: Path


def go_build(package, output, source=ROOT):
    flags = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid="]
    subprocess.run(["go", "build", *flags, "-o", output, package], cwd=source, env=GO_ENV, check=True)


def build_collection(collections, source=ROOT):
    root = collections / "ansible_collections/gopack/core"
    shutil.copytree(source, root, ignore=shutil.ignore_patterns(".*", "bin", "dist", "tests", "__pycache__"))
    platform = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], env=GO_ENV, text=True).split()
    binary = root / "bin" / "-".join(platform) / "gopack"
    go_build("./cmd/gopack", binary, source)
    binary.with_suffix(".sha256").write_text(hashlib.sha256(binary.read_bytes()).hexdigest())
    subprocess.run([binary, "--generate", root], check=True)
    return Build(collections, root, binary)


def build_commit(commit, folder):
    """Builds an earlier commit from the history, in an empty folder."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        unavailable(f"this test builds commit {commit}, so it needs git and a clone with the project's history")
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode != 0:
        reason = archive.stderr.decode().strip()
        unavailable(f"this test needs the history back to commit {commit}: run `git fetch --unshallow` ({reason})")
    source = folder / "source"
    source.mkdir()
    subprocess.run(["tar", "-xC", source], input=archive.stdout, check=True)
    return build_collection(folder / "collections", source)
