"""The decorators that compile our loops, and the array types that they take."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
# Casts for kernels, where every width of integer is an `int` to the type checker. An unsigned index is read faster.
int64, uint32, uint64 = (cast(Callable[[int], int], width) for width in (np.int64, np.uint32, np.uint64))
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, allocates: bool = True) -> Function:
    """Compile an entry point: it is cached on disk and releases the GIL."""
    # numba's cache misses edits to a callee in another file, so the name carries a hash of the callees' files.
    function.__qualname__ += f"_{_sources_hash(function.__module__)}"
    options: dict[str, Any] = {"_nrt": allocates, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))


def in_place_kernel(function: Function) -> Function:
    """Compile an entry point that works only in the arrays it is given, so it counts no references to them."""
    return kernel(function, allocates=False)


def helper(function: Function, inline: bool = True) -> Function:
    """Compile a function that only kernels call. It cannot allocate or return arrays, so it counts no references."""
    options: dict[str, Any] = {
        "_nrt": False,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "forceinline": inline,
    }
    compiled = numba.njit(error_model="numpy", **options)(function)
    # Otherwise numba compiles it again for each constant that it is called with, which doubles the first run.
    template_for = compiled.get_call_template
    compiled.get_call_template = lambda types, named: template_for(tuple(map(numba.types.unliteral, types)), named)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A helper that is too large to be compiled again at each call."""
    return helper(function, inline=False)


@cache
def _sources_hash(module: str) -> str:
    """A hash of the files that a module's kernels can call into: its own and the compiled modules that it imports."""
    digest = hashlib.blake2b(digest_size=6)
    pending, seen = [module], {module}
    while pending:
        path = Path(__file__).parent.parent.joinpath(*pending.pop().split(".")).with_suffix(".py")
        source = path.read_text(encoding="utf-8") if path.is_file() else ""
        digest.update(source.encode())
        if "seqql.kernel" in source:
            fresh = sorted(set(re.findall(r"^from (seqql[\w.]+) import", source, re.MULTILINE)) - seen)
            seen.update(fresh)
            pending += fresh
    return digest.hexdigest()
