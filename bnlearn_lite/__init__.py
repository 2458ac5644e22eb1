"""Learn Bayesian networks from data. The names listed here are the whole public surface."""

import importlib
from typing import TYPE_CHECKING, Any

from . import errors, notebook
from .errors import (
    BnlearnError as BnlearnError,
    DataError as DataError,
    FileError as FileError,
    LimitError as LimitError,
    NetworkError as NetworkError,
    OptionError as OptionError,
    QueryError as QueryError,
)

if TYPE_CHECKING:
    from .api.classifiers import evaluate as evaluate, train as train
    from .api.comparing import compare as compare
    from .api.interop import from_networkx as from_networkx, from_pgmpy as from_pgmpy, to_pgmpy as to_pgmpy
    from .api.learn import fit as fit, update as update
    from .api.models import convert as convert, load as load, save as save, show as show
    from .api.pictures import plot as plot, report as report
    from .api.predict import classify as classify, sample as sample
    from .api.querying import query as query
    from .api.structure import diff as diff, search as search
    from .model.network import Network as Network
    from .model.space import HypothesisSpace as HypothesisSpace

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

__all__ = [*(name for name in dir(errors) if name.endswith("Error")), *(n for names in _HOMES.values() for n in names)]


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
