"""Compares a result of ours with that of the Python module."""

from typing import Any

from .lab import Run


def differences(theirs: Run, ours: Run, same: dict[str, list[str]]) -> list[str]:
    """How two runs of one play differ. `same` lists, by a module's short name, the values that must be equal."""
    assert len(theirs) == len(ours) > 0
    found = []
    for number, (their, our) in enumerate(zip(theirs, ours)):
        task = f"task {number + 1}, {their['_task']}"
        if theirs.outcomes[number] != ours.outcomes[number]:
            found.append(
                f"{task}: {theirs.outcomes[number]} {their.get('msg')}, but {ours.outcomes[number]} {our.get('msg')}"
            )
        elif not their["failed"]:
            # Ansible shows a diff only with --diff, and we return none without it.
            found += [f"{task} lacks {key}" for key in missing_keys(their, our) if key != ".diff"]
            for path in same.get(their["_task"].split(".")[-1], []):
                if value_at(their, path) != value_at(our, path):
                    found.append(f"{task}: {path} is {value_at(their, path)!r}, but {value_at(our, path)!r}")
    return found


def value_at(result: Any, path: str) -> Any:
    for key in path.split("."):
        result = (result or {}).get(key)
    return result


def missing_keys(theirs: object, ours: object, path: str = "") -> list[str]:
    """The keys of a peer's result that ours lacks, at any depth."""
    if isinstance(theirs, list) and isinstance(ours, list):
        return missing_keys(theirs[0], ours[0], path) if theirs and ours else []
    if not isinstance(theirs, dict) or not isinstance(ours, dict) or path.endswith((".Containers", ".invocation")):
        return []
    lacking = [f"{path}.{key}" for key in theirs.keys() - ours.keys()]
    return lacking + [
        key for name in theirs.keys() & ours.keys() for key in missing_keys(theirs[name], ours[name], f"{path}.{name}")
    ]
