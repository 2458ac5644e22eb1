"""One inner fold: what each recipe, built on the other rows, says of its held-out rows, and the work that took."""

from functools import cache

import numpy as np

from ..data.rows import Rows
from ..inference.prepared import prepare
from ..model.record import Fitted
from .backoff import log_likelihoods, log_prior
from .cells import softmax
from .graphs import Parents
from .mixture import fit_mixture
from .recipes import MOST_LINKED, Builder, Recipe, encoded

# Work is counted in a sparse product's multiplications. The factors below say how many of those a step is as slow as.
CALLS = 1e5  # a few dozen calls to NumPy, however small their arrays


class InnerFold:
    """Where it can, a trial works on arrays and builds no model."""

    def __init__(self, builder: Builder, test: Rows) -> None:
        self.builder, self.test, self.classes = builder, test, builder.target.size
        self.test_view, self.work = cache(self._test_view), 0.0
        self.grown: set[Recipe] = set()  # the shapes whose graphs have been paid for

    def chances(self, recipe: Recipe) -> np.ndarray:
        """By held-out row and class."""
        rows, graphs = self.builder.graphs(recipe)
        test = self.test_view(recipe.intervals, recipe.gaps, recipe.features)
        if recipe.depth and recipe.shape not in self.grown:
            self.grown.add(recipe.shape)
            self.work += min(recipe.features, MOST_LINKED) * CALLS
        if recipe.tables == "tuned":
            logs = self._tuned(recipe, test)
        elif recipe.tables == "mixed":
            logs = self._mixed(recipe, rows, test)
        elif self.builder.estimator is None and not rows.numbers:
            logs = self._backed_off(recipe, rows, test, list(graphs.values()))
        else:
            return self._by_inference(recipe, test)
        return softmax(logs.astype(float))[0]

    def _test_view(self, quantiles: int | None, gaps: bool, features: int) -> Rows:
        """The held-out rows as the training rows are read, without their classes."""
        rows = encoded(self.test, list(self.builder.view(quantiles, gaps, features).variables.values()))
        rows.codes[0] = -1
        if quantiles is None:  # MDL cuts are each fold's own
            self.work += 4 * CALLS * min(features, len(self.test.numbers))
        return rows

    def _tuned(self, recipe: Recipe, test: Rows) -> np.ndarray:
        tuner = self.builder.tuner(recipe.shape)
        before = tuner.steps
        logs = tuner.trial(test, recipe.penalty)
        self.work += (5 + tuner.steps - before) * (3 * CALLS + tuner.step_work)
        return logs

    def _mixed(self, recipe: Recipe, rows: Rows, test: Rows) -> np.ndarray:
        mixture = fit_mixture(rows, recipe.members, recipe.blur, recipe.smoothing, self.builder.seed)
        per_member = (6 * len(rows) + len(test) * self.classes / 3) * (recipe.features + 10)
        self.work += 30 * CALLS + (recipe.members + 8) * per_member + 100 * mixture.tables.size
        return mixture.log_joints(test)

    def _backed_off(self, recipe: Recipe, rows: Rows, test: Rows, graphs: list[Parents]) -> np.ndarray:
        levels = len(graphs) * (2 + recipe.depth + recipe.averaged)
        self.work += levels * (3 * CALLS + 3 * recipe.features * (2 * len(rows) + len(test) * self.classes))
        members = [log_likelihoods(rows, test, parents, recipe.smoothing) for parents in graphs]
        return np.logaddexp.reduce(members) + log_prior(rows, recipe.smoothing)

    def _by_inference(self, recipe: Recipe, test: Rows) -> np.ndarray:
        """For a stated estimator, and for other kinds of variable."""
        tables = recipe.features * (recipe.features if recipe.averaged else 1)
        self.work += tables * (5 * CALLS + 10 * (len(self.builder.rows) + len(test) * self.classes))
        model = prepare(self.builder.model(recipe, Fitted()))
        return np.nan_to_num(model.posterior(test, (self.builder.target.name,)).values.T)
