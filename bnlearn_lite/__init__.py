"""Learn Bayesian networks from data. The names listed here are the whole public surface."""

import importlib
from typing import TYPE_CHECKING, Any

from . import notebook
from .errors import BnlearnError, DataError, FileError, LimitError, NetworkError, OptionError, QueryError

if TYPE_CHECKING:
    from .api.classifiers import evaluate, train
    from .api.comparing import compare
    from .api.interop import from_networkx, from_pgmpy, to_pgmpy
    from .api.learn import fit, update
    from .api.models import convert, load, save, show
    from .api.pictures import plot, report
    from .api.predict import classify, sample
    from .api.querying import query
    from .api.structure import diff, search
    from .model.network import Network
    from .model.space import HypothesisSpace

__version__ = "0.1.0"

# Imported on first use, so that `--help` loads no numerical library.
_HOMES = {
    "api.interop": ("from_networkx", "from_pgmpy", "to_pgmpy"),
    "api.comparing": ("compare",),
    "api.models": ("convert", "load", "save", "show"),
    "api.learn": ("fit", "update"),
    "api.classifiers": ("evaluate", "train"),
    "api.structure": ("diff", "search"),
    "api.pictures": ("plot", "report"),
    "api.predict": ("classify", "sample"),
    "api.querying": ("query",),
    "model.network": ("Network",),
    "model.space": ("HypothesisSpace",),
}

__all__ = [
    "BnlearnError",
    "DataError",
    "FileError",
    "HypothesisSpace",
    "LimitError",
    "Network",
    "NetworkError",
    "OptionError",
    "QueryError",
    "classify",
    "compare",
    "convert",
    "diff",
    "evaluate",
    "fit",
    "from_networkx",
    "from_pgmpy",
    "load",
    "plot",
    "query",
    "report",
    "sample",
    "save",
    "search",
    "show",
    "to_pgmpy",
    "train",
    "update",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(importlib.import_module(f".{home}", __name__), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _notebook_view(model: Any) -> dict[str, str]:
    from .api.pictures import notebook_view

    return notebook_view(model)


notebook.views.append(_notebook_view)
