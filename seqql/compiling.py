"""How numba compiles and caches a kernel. All that leans on more than its public interface is here."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from seqql.errors import Cancelled
from seqql.runtime import running


class Compiled(CPUDispatcher):
    """What `numba.njit` makes. Without `allocates`, the code counts no references to arrays."""

    @classmethod
    def of(cls, function: Callable[..., Any], allocates: bool, **options: Any) -> Any:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return function
        return cls(function, targetoptions={"nopython": True, "_nrt": allocates, "no_cfunc_wrapper": True, **options})


class Helper(Compiled):
    def get_call_template(self, types: Any, named: Any) -> Any:
        """Otherwise numba compiles it again for each constant that it is called with, which doubles the first run."""
        return super().get_call_template(tuple(map(numba.types.unliteral, types)), named)


class Kernel(Compiled):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
            self._cache = _Cache(self.py_func)

    def compile(self, signature: Any) -> Any:
        """The caller only waits, so that it can be stopped. The compiling then goes on, for the next to call."""
        work = partial(super().compile, signature)
        if isinstance(threading.current_thread(), _Compiler):
            return work()
        compiler = _Compiler(self, work)
        try:
            compiler.start()
            return running().wait_for_kernel(compiler.outcome, is_under_way)
        except (Cancelled, KeyboardInterrupt):
            compiler.is_called_off = True
            raise
        finally:
            compiler.is_awaited = False


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports all that it needs to compile, which is a quarter of a short run."""
        rtsys.initialize(context)
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """A full disk or a file that was cut short costs time, and no more."""
        with suppress(OSError):
            try:
                super().save_overload(signature, compiled)
            except (EOFError, pickle.UnpicklingError):
                self.flush()
                super().save_overload(signature, compiled)


class _Compiler(threading.Thread):
    """Loads a kernel from the cache, or compiles it. It is no daemon, since LLVM may crash if Python exits under it."""

    def __init__(self, kernel: Kernel, work: Callable[[], Any]) -> None:
        super().__init__(daemon=False)
        self.kernel, self._work = kernel, work
        self.outcome: Future[Any] = Future()
        self.is_compiling = False
        self.is_awaited = True
        self.is_called_off = False

    def run(self) -> None:
        try:
            self.outcome.set_result(self._work())
        except BaseException as fault:
            self.outcome.set_exception(fault)

    def is_in_the_way(self) -> bool:
        """Of the program's exit, or of another kernel. After a time-out it keeps its turn, or it might never end."""
        if self.is_called_off and any(other.is_awaited and other.kernel is not self.kernel for other in _compilers()):
            return True
        return not self.is_awaited and not threading.main_thread().is_alive()


def is_under_way() -> bool:
    return any(compiler.is_compiling for compiler in _compilers())


def _compilers() -> list[_Compiler]:
    return [thread for thread in threading.enumerate() if isinstance(thread, _Compiler)]


class _BetweenPasses(event.Listener):
    """Tells compiling from loading, and gives up a compile that is in the way."""

    def on_start(self, _: event.Event) -> None:
        thread = threading.current_thread()
        if isinstance(thread, _Compiler):
            thread.is_compiling = True
            if thread.is_in_the_way():
                raise SystemExit

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:run_pass", _BetweenPasses())
