"""The decorators that compile our loops, and the array types that they take."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from seqql import compiling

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
    return cast(Function, compiling.Kernel.of(function, allocates, nogil=True, error_model="numpy"))


def in_place_kernel(function: Function) -> Function:
    """Compile an entry point that works only in the arrays it is given, so it counts no references to them."""
    return kernel(function, allocates=False)


def helper(function: Function, inline: bool = True) -> Function:
    """Compile a function that only kernels call. It cannot allocate or return arrays, so it counts no references."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "forceinline": inline}
    return cast(Function, compiling.Helper.of(function, allocates=False, **options))


def subroutine(function: Function) -> Function:
    """A helper that is too large to be compiled again at each call."""
    return helper(function, inline=False)


@cache
def _sources_hash(module: str) -> str:
    """A hash of the files that a module's kernels can call into: its own and the compiled modules that it imports."""
    digest = hashlib.blake2b(digest_size=6)
    pending, seen = [module], {module}
    while pending:
        source, imported = _source(pending.pop())
        digest.update(source)
        pending += sorted(imported - seen)
        seen |= imported
    return digest.hexdigest()


@cache
def _source(module: str) -> tuple[bytes, set[str]]:
    """Its text and, if it has compiled code, the modules that it imports."""
    path = Path(__file__).parent.parent.joinpath(*module.split(".")).with_suffix(".py")
    text = path.read_text(encoding="utf-8") if path.is_file() else ""
    imported = re.findall(r"\nfrom (seqql[\w.]+) import", text) if "seqql.kernel" in text else []
    return text.encode(), set(imported)
