"""Lays the working tree out as an installed collection, for this machine's platform alone."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .tools import ROOT

GO_ENV = {**os.environ, "GOTOOLCHAIN": "go1.27.3", "CGO_ENABLED": "0"}


@dataclass
class Build:
    collections: Path  # for ANSIBLE_COLLECTIONS_PATH
    root: Path  # the collection itself
    binary: Path


def go_build(package, output):
    flags = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid="]
    subprocess.run(["go", "build", *flags, "-o", output, package], cwd=ROOT, env=GO_ENV, check=True)


def build_collection(collections):
    root = collections / "ansible_collections/gopack/core"
    shutil.copytree(ROOT, root, ignore=shutil.ignore_patterns(".*", "bin", "dist", "tests", "__pycache__"))
    platform = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], env=GO_ENV, text=True).split()
    binary = root / "bin" / "-".join(platform) / "gopack"
    go_build("./cmd/gopack", binary)
    binary.with_suffix(".sha256").write_text(hashlib.sha256(binary.read_bytes()).hexdigest())
    subprocess.run([binary, "--generate", root], check=True)
    return Build(collections, root, binary)
