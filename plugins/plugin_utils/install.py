"""Uploads the binary into a host's cache."""

from __future__ import annotations

from typing import IO

from ansible.errors import AnsibleError

from .binaries import Binary
from .scripts import Run, script


def compress(source: IO[bytes]) -> bytes:
    """Compresses on all cores and at the quickest level, which is several times faster than ssh's compression."""
    import gzip
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor() as pool:
        # gzip unpacks a series of compressed pieces as one file.
        return b"".join(pool.map(lambda piece: gzip.compress(piece, 1), iter(lambda: source.read(1 << 20), b"")))


def install(run: Run, places: str, binary: Binary, gzipped: bool) -> None:
    """Installs in the first place that is private, writable, executable and has room."""
    with open(binary.path, "rb") as source:
        content = compress(source) if gzipped else source.read()
    full: list[str] = []
    while True:
        skipped = "".join(f"<{place}>" for place in full)
        command = script("install", digest=binary.digest, size=str(binary.size), full=skipped, gzipped="yes" * gzipped)
        output = run(places + command + ":", content)
        if output.reports("installed"):
            return
        if not output.reports("full"):
            break
        full += output.reports("full")
    if output.stderr.strip() and not output.reports("refused"):
        raise AnsibleError(f"cannot install gopack on the host: {output.stderr.strip()}")
    tried = output.reports("refused") + [f"{place} (no space left)" for place in full]
    raise AnsibleError(
        f"found no place to keep the gopack binary on the host; tried {', '.join(tried) or output.stdout}. "
        f"Set the variable gopack_cache_dir to a folder that the user can write and run from. {output.stderr}".strip()
    )
