"""Compares a result of ours with that of the Python module."""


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
