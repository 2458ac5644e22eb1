"""The one wrapper round numba. Importing it loads numba, so import a module of kernels only when a job repays that.

numba's cache watches only a kernel's own file: after editing a function that another file calls, delete __pycache__.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from numba import njit, typeof, types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.runtime import rtsys
from numba.experimental import function_type  # noqa: F401  # tells `typeof` of functions passed by address

from ..progress import say_compiling


class _Announcer(event.Listener):
    """numba calls it for each function that it compiles, the caller's own too, but for none that it loads."""

    def on_start(self, compiling: Any) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith("bnlearn_lite."):
            say_compiling()

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _QuickCache(FunctionCache):
    """numba's own first sets up the whole compiler, which takes half a second. Loading needs only the runtime."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _cached(kernel: Any, function: Callable[..., Any]) -> Any:
    with suppress(RuntimeError):  # numba found no folder that it can write to
        kernel._cache = _QuickCache(function)
    return kernel


def _kernel(function: Callable[..., Any], **settings: Any) -> Any:
    return _cached(njit(nogil=True, no_cfunc_wrapper=True, **settings)(function), function)


# Code that allocates nothing can do without reference counts, which threads would fight over.
_NO_ALLOCATION: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

# For functions that Python calls. They are cached, and release the GIL.
allocating = partial(_kernel, error_model="numpy")
entry = partial(allocating, **_NO_ALLOCATION)

# For functions that only compiled code calls. Of these, only an inlined one may allocate.
inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_NO_ALLOCATION)
inner_sums = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath={"reassoc"}, **_NO_ALLOCATION)
inlined = njit(inline="always", error_model="numpy")


def specialised(kernel: Any, *examples: Any) -> Callable[..., Any]:
    """The kernel for arguments of exactly these types. It skips numba's dispatch, which can outlast a short call."""
    return kernel.compile(tuple(map(typeof, examples)))


def by_address(function: Callable[..., int], *examples: Any) -> Any:
    """Compiled for arguments like these, to be passed to a kernel. Called by name, each caller would recompile it."""
    return _callback(function, types.int64(*map(typeof, examples)))


@cache
def _callback(function: Callable[..., int], signature: Any) -> Any:
    callback = _cached(CFunc(function, (signature.args, signature.return_type), {}, _NO_ALLOCATION), function)
    callback.compile()
    return callback
