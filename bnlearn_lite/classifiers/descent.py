"""L-BFGS for convex functions.

SciPy's calls a threaded BLAS at every step. On a busy machine that made tuning 20 times as slow, and its result
depended on the number of threads.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

MEMORY = 6
HALVINGS = 20


def dot(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.einsum("i,i->", first, second))


def minimise(
    function: Callable[[np.ndarray], tuple[float, np.ndarray]], point: np.ndarray, steps: int, tolerance: float
) -> np.ndarray:
    """In at most so many steps, the last being one that gains under this share of the value.

    The function gives its value and its gradient.
    """
    history = deque[tuple[np.ndarray, np.ndarray, float]](maxlen=MEMORY)
    value, slope = function(point)
    for _ in range(steps):
        move = -_newton_step(slope, history)
        for _ in range(HALVINGS):
            new_value, new_slope = function(point + move)
            if new_value <= value + 1e-4 * dot(slope, move):
                break
            move /= 2
        else:
            break
        turn, gain = new_slope - slope, value - new_value
        point, value, slope = point + move, new_value, new_slope
        if (curvature := dot(move, turn)) <= 0 or (history and gain <= tolerance * max(abs(value), 1)):
            break
        history.append((move, turn, curvature))
    return point


def _newton_step(slope: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray, float]]) -> np.ndarray:
    """The gradient times the inverse Hessian that the last moves, and the gradient's turns along them, imply."""
    if not history:
        return slope / max(dot(slope, slope) ** 0.5, 1)
    step, shares = slope.copy(), []
    for move, turn, curvature in reversed(history):
        shares.append(dot(move, step) / curvature)
        step -= shares[-1] * turn
    _, turn, curvature = history[-1]
    step *= curvature / dot(turn, turn)
    for move, turn, curvature in history:
        step += (shares.pop() - dot(turn, step) / curvature) * move
    return step
