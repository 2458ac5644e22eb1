"""What a network and a set of networks share."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

from .. import notebook
from .record import Fitted


class Immutable(ABC):
    """A model that is its constructor's arguments: these compare it, pickle it, and build one like it."""

    name: str | None
    fitted: Fitted | None
    _metadata: Any

    @abstractmethod
    def _arguments(self) -> dict[str, Any]: ...

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} is immutable; build a new one.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    @property
    def metadata(self) -> Any:
        """A copy of whatever was given to keep with the model."""
        return copy.deepcopy(self._metadata)

    def replaced(self, **changes: Any) -> Self:
        return type(self)(**self._arguments() | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._arguments().values())

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Immutable) and self._arguments() == other._arguments())

    def __hash__(self) -> int:
        return hash(self.name)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {media: content for view in notebook.views for media, content in view(self).items()}
