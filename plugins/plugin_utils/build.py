"""Makes a missing binary on the controller: it unpacks a shipped one, or builds one from the shipped source."""

from __future__ import annotations

import fcntl
import hashlib
import lzma
import os
import shutil
import subprocess
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.utils.display import Display

# These match the Makefile, so that this build gives exactly the same bytes as the shipped binary.
ENVIRONMENT = {"GOTOOLCHAIN": "go1.27.3", "CGO_ENABLED": "0", "GOARM": "6", "GOFLAGS": "", "GOWORK": "off"}
FLAGS = ("-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=")


def build(source: str, platform: str, destination: str) -> None:
    """Writes `gopack` and then `gopack.sha256`. If several forks call this at once, only one of them does the work."""
    folder, packed = Path(destination), Path(source, "bin", platform, "gopack.xz")
    folder.mkdir(parents=True, exist_ok=True)
    binary, checksum, pending = folder / "gopack", folder / "gopack.sha256", folder / "pending"
    with open(folder / "lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if checksum.exists() and binary.exists():
            return
        if packed.exists():
            pending.write_bytes(lzma.decompress(packed.read_bytes()))
            pending.chmod(0o755)
        else:
            compile_binary(source, platform, pending)
        pending.replace(binary)
        pending.write_text(hashlib.sha256(binary.read_bytes()).hexdigest() + "\n", encoding="ascii")
        pending.replace(checksum)


def compile_binary(source: str, platform: str, output: Path) -> None:
    go = shutil.which("go")
    if go is None:
        raise AnsibleError(
            f"This copy of gopack.core has no binary for {platform}, and Go is needed on the controller to build "
            "one. Install Go 1.21 or later, or install a release artifact of the collection that has this platform."
        )
    Display().display(f"gopack.core: building the binary for {platform}, once; this can take a few minutes")
    system, architecture = platform.split("-")
    built = subprocess.run(
        [go, "build", *FLAGS, "-o", str(output), "./cmd/gopack"],
        cwd=source,
        env={**os.environ, **ENVIRONMENT, "GOOS": system, "GOARCH": architecture},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if built.returncode != 0:
        raise AnsibleError(f"Go could not build gopack for {platform} in {source}:\n{built.stderr[-2000:]}")
