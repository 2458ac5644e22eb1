from .api.checking import check as check
from .api.classification import classify as classify
from .api.comparing import compare as compare
from .api.evaluating import evaluate as evaluate
from .api.imputing import impute as impute
from .api.interop import from_networkx as from_networkx, from_pgmpy as from_pgmpy, to_pgmpy as to_pgmpy
from .api.learn import fit as fit, update as update
from .api.leverage import influence as influence, sensitivity as sensitivity
from .api.models import convert as convert, load as load, save as save, show as show
from .api.pictures import plot as plot, report as report
from .api.querying import query as query
from .api.sampling import sample as sample
from .api.structure import diff as diff, search as search
from .api.training import train as train
from .errors import (
    BnlearnError as BnlearnError,
    DataError as DataError,
    FileError as FileError,
    LimitError as LimitError,
    NetworkError as NetworkError,
    OptionError as OptionError,
    QueryError as QueryError,
)
from .model.network import Network as Network
from .model.space import HypothesisSpace as HypothesisSpace

__version__: str
