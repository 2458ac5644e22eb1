"""The classifiers as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .api.classifiers import training_of
from .api.inputs import reading_of
from .api.keywords import documented, signature_with
from .api.learn import update
from .api.predict import classify
from .classifiers.training import train_classifier
from .data.labels import fold, spell, tidy
from .errors import DataError, check_options, import_extra, listing
from .inference.prepared import most_probable
from .learning.counting import Intake
from .options.groups import EmOptions
from .options.jobs import OPTIONS
from .sources.memory import FrameSource

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["BayesianNetworkClassifier"]

_OPTIONS = OPTIONS["BayesianNetworkClassifier"]


class BayesianNetworkClassifier(ClassifierMixin, BaseEstimator):
    """`train` and `classify` as an estimator. X may hold text, numbers and blanks.

    The columns of an array are named x0, x1 and so on. `partial_fit` needs `confidence` after a `fit` that kept no
    counts.

    Parameters
    ----------
    random_state : int or RandomState
        `train`'s seed.

    Attributes
    ----------
    model_ : Network or HypothesisSpace
        To save, show or query.

    Examples
    --------
    >>> estimator = BayesianNetworkClassifier().fit([["sun"], ["rain"]], ["dry", "wet"])
    >>> estimator.predict([["rain"]]).tolist()
    ['wet']
    """

    __doc__ = documented(__doc__, _OPTIONS)

    def __init__(self, kind: str = "naive", *, random_state: Any = 0, **options: Any) -> None:
        self.__dict__.update({name: option.default for name, option in _OPTIONS.items()})
        if unknown := options.keys() - _OPTIONS.keys():
            raise TypeError(f"{type(self).__name__}() got an unexpected keyword argument {min(unknown)!r}")
        self.__dict__.update(options, kind=kind, random_state=random_state)

    vars(__init__)["__signature__"] = signature_with(__init__, _OPTIONS)  # where scikit-learn finds the parameters

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Weights are frequencies: a row counts as that many rows."""
        return self._start(X, y, None, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Take in more rows. The first call needs all the `classes`, and settles the columns, cuts and graph."""
        if not hasattr(self, "model_"):
            if classes is None:
                raise DataError("classes must be passed on the first call to partial_fit.")
            return self._start(X, y, classes, sample_weight)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise DataError(f"classes={classes!r} is not the same as on the first call, {self.classes_!r}.")
        frame, weights = self._labelled(self._frame(X, reset=False), self._labels(y), sample_weight)
        tuned = self.model_.fitted is not None and self.model_.fitted.method == "tuned"
        confidence = self.confidence if tuned and not self.model_.fitted.confidence else None
        self.model_: Any = update(self.model_, frame, confidence=confidence, weights=weights)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`. A row that the model holds impossible gets equal chances, and a note."""
        check_is_fitted(self, "model_")
        answers = classify(self.model_, self._frame(X, reset=False))
        chances = answers[[f"P({state})" for state in self._states]].to_numpy()
        return np.where(np.isnan(chances), 1 / len(self._states), chances)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        best = most_probable(self.predict_proba(X).T)
        return self.classes_[best]

    def _start(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        self.__dict__.pop("model_", None)
        frame, labels = self._frame(X, reset=True), self._labels(y)
        self.classes_ = np.unique(labels if classes is None else classes)
        self._states = _names(self.classes_.tolist())
        self._target = _unused(y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "class", frame)
        frame, weights = self._labelled(frame, labels, sample_weight)
        options, seed = {name: getattr(self, name) for name in _OPTIONS}, self.random_state
        check_options(_OPTIONS, options)
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(1 << 31)
        em = EmOptions(seed=int(seed) if self.kind == "auto" or self.missing == "em" else None)
        intake = Intake(FrameSource(frame, reading_of(options | {"weights": weights}), "X"), em=em)
        how = replace(training_of(self.kind, options), keep_counts=classes is not None, keep_constant=True)
        self.model_ = train_classifier(intake, self._target, how)
        return self

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = np.array(X, object) if isinstance(X, list) else X  # or NumPy would turn a blank among words into text
            X = pd.DataFrame(validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False))
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        return X.set_axis(list(getattr(self, "feature_names_in_", numbered)), axis=1)

    def _labels(self, y: Any) -> np.ndarray:
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        labels = column_or_1d(y, warn=True)
        if pd.isna(labels).any():
            raise DataError("Input y contains NaN. Leave out the rows that have no class.")
        check_classification_targets(labels)
        return labels

    def _labelled(self, frame: pd.DataFrame, labels: np.ndarray, sample_weight: Any) -> tuple[pd.DataFrame, str]:
        """The features with the target and any weights beside them, and the name of the weights."""
        check_consistent_length(frame, labels)
        codes = pd.Index(self.classes_).get_indexer(pd.Index(labels))
        if (codes < 0).any():
            raise DataError(f"y holds {listing(np.unique(labels[codes < 0]).tolist())}, which classes does not list.")
        added: dict[str, Any] = {self._target: pd.Categorical.from_codes(codes, self._states)}
        name = "" if sample_weight is None else _unused("sample_weight", frame)
        if name:
            added[name] = np.asarray(sample_weight, float)
            if added[name].shape not in ((), labels.shape):
                raise DataError(f"sample_weight has the shape {added[name].shape}, and y has {labels.shape}.")
        return pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1), name


def _names(labels: Sequence[object]) -> list[str]:
    """The labels as states, or else numbers where a blank label would be taken as missing."""
    texts = [spell(label) for label in labels]
    usable = all(text.strip() for text in texts) and len(set(texts)) == len(texts)
    return texts if usable else [f"class {at}" for at in range(len(texts))]


def _unused(name: str, frame: pd.DataFrame) -> str:
    name, taken = tidy(name) or "class", set(map(fold, frame.columns))
    while fold(name) in taken:
        name += "_"
    return name
