"""A strip of numbers held in vector registers, and what `matmul` does with one.

LLVM will vectorise a plain loop, but it will not keep a tile of a matrix product in registers
from one pass of the loop to the next. These intrinsics say so outright. They use LLVM's
portable vector type, which it maps onto whatever the processor has.
"""

from functools import partial
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


def _has_wide_registers() -> bool:
    features = config.CPU_FEATURES
    if features is None:
        try:
            features = llvmlite.binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot tell on some platforms
            features = ""
    return "+avx512f" in features


# Six strips must fit in the registers with room to spare: 24 of AVX-512's 32, 12 of AVX2's 16.
STRIP_BYTES = 256 if _has_wide_registers() else 64


class Strip(types.Type):
    def __init__(self, dtype: Any, n_bytes: int = STRIP_BYTES) -> None:
        self.dtype, self.lanes = dtype, n_bytes * 8 // dtype.bitwidth
        super().__init__(name=f"Strip({dtype}, {self.lanes})")


@register_model(Strip)
class _StripModel(models.PrimitiveModel):
    def __init__(self, manager: Any, strip: Strip) -> None:
        number = manager.lookup(strip.dtype).get_value_type()
        super().__init__(manager, strip, ir.VectorType(number, strip.lanes))


def vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: int) -> Any:
    """For an intrinsic: a pointer to the `lanes` numbers that start at array[index]."""
    array = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    vector = ir.VectorType(context.get_value_type(kind.dtype), lanes)
    return builder.bitcast(pointer, vector.as_pointer())


def _spread(builder: Any, vector: Any, number: Any) -> Any:
    first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _masked(verb: str, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Load or store the strip at args[0][args[1], args[2]], or its first args[3] lanes."""
    kind, int32 = signature.args[0], ir.IntType(32)
    index = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    lanes = (signature.return_type if verb == "load" else signature.args[-1]).lanes
    at = vector_at(context, builder, kind, args[0], index, lanes)
    counting = ir.VectorType(int32, lanes)(list(range(lanes)))
    n = args[3] if types.int32 in signature.args[3:] else int32(lanes)
    mask = builder.icmp_signed("<", counting, _spread(builder, counting.type, n))
    strip = ir.VectorType(context.get_value_type(kind.dtype), lanes)
    given = [at, int32(4), mask, strip(None)] if verb == "load" else [args[-1], at, int32(4), mask]
    form = ir.FunctionType(strip if verb == "load" else ir.VoidType(), [x.type for x in given])
    name = "llvm.masked.{0}.{1}.p0{1}".format(verb, f"v{lanes}f{kind.dtype.bitwidth}")
    result = builder.call(cgutils.get_or_insert_function(builder.module, form, name), given)
    return result if verb == "load" else context.get_dummy_value()


def _nothing(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_value_type(signature.return_type)(None)


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """A strip of zeros with the dtype of the array `like`."""
    return Strip(like.dtype)(like), _nothing


@intrinsic
def half_zeros(_: Any, like: Any) -> Any:
    return Strip(like.dtype, STRIP_BYTES // 2)(like), _nothing


@intrinsic
def load_first(_: Any, array: Any, row: Any, column: Any, n: Any, like: Any) -> Any:
    """array[row, column : column + n], padded to the strip `like`. The row must be contiguous."""
    return like(array, row, column, types.int32, like), partial(_masked, "load")


@intrinsic
def store_first(_: Any, array: Any, row: Any, column: Any, n: Any, strip: Any) -> Any:
    """array[row, column : column + n] = strip[:n]"""
    return types.void(array, row, column, types.int32, strip), partial(_masked, "store")


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    return Strip(array.dtype)(array, row, column), partial(_masked, "load")


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, strip: Any) -> Any:
    return types.void(array, row, column, strip), partial(_masked, "store")


@intrinsic
def add_scaled(_: Any, total: Any, number: Any, strip: Any) -> Any:
    """total + number * strip"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(_spread(builder, args[0].type, args[1]), args[2], flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return total(total, total.dtype, strip), generate
