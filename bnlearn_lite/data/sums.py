"""What batches give, and threads and workers add up."""

from typing import Any, Self


class Sum:
    """A dataclass that adds field by field: dicts key by key, and of two texts, the first counts."""

    def __add__(self, other: Self) -> Self:
        return type(self)(**_added(vars(self), vars(other)))


def _added(ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict):
        both = ours.copy()
        for key, value in theirs.items():
            both[key] = _added(ours[key], value) if key in ours else value
        return both
    return ours or theirs if ours is None or isinstance(ours, str) else ours + theirs
