"""Uploads the binary into a host's cache."""

from __future__ import annotations

from ansible.errors import AnsibleError

from .binaries import Binary
from .scripts import Run, script


def install(run: Run, places: str, binary: Binary) -> None:
    """Installs in the first place that is private, writable, executable and has room."""
    with open(binary.path, "rb") as source:
        content = source.read()
    full: list[str] = []
    while True:
        skipped = "".join(f"<{place}>" for place in full)
        command = script("install", digest=binary.digest, size=str(binary.size), full=skipped)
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
