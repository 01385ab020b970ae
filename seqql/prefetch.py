"""A hint to the processor, for kernels that know where they will read next and would otherwise wait for memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

FOR_READING, INTO_NEAREST_CACHE, AS_DATA = 0, 3, 1


@intrinsic
def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start to load the item that lies `index` items into a contiguous array. No index can fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(items, [context.cast(builder, arguments[1], index, types.intp)])
        options = [cgutils.int32_t(option) for option in (FOR_READING, INTO_NEAREST_CACHE, AS_DATA)]
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(option.type for option in options)])
        hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), *options])
        return context.get_dummy_value()

    return types.none(array, index), generate


prefetch = cast(Callable[[Any, int], None], _prefetch)
