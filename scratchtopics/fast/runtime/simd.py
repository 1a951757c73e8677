"""A strip of numbers held in vector registers, and the four things `matmul` does with one.

LLVM will vectorise a plain loop, but it will not keep a tile of a matrix product in registers
from one pass of the loop to the next. These intrinsics say so outright. They use LLVM's
portable vector type, which it maps onto whatever the processor has.
"""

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
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = STRIP_BYTES * 8 // dtype.bitwidth
        super().__init__(name=f"Strip({dtype})")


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


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A pointer to the strip that starts at args[0][args[1], args[2]]."""
    kind = signature.args[0]
    index = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    return vector_at(context, builder, kind, args[0], index, Strip(kind.dtype).lanes)


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """A strip of zeros with the dtype of the array `like`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Strip(like.dtype)(like), generate


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + lanes]. The row must be contiguous and long enough."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return Strip(array.dtype)(array, row, column), generate


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, strip: Any) -> Any:
    """array[row, column : column + lanes] = strip"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[3], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.void(array, row, column, strip), generate


@intrinsic
def add_scaled(_: Any, total: Any, number: Any, strip: Any) -> Any:
    """total + number * strip"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        first = builder.insert_element(ir.Constant(vector, None), args[1], ir.IntType(32)(0))
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)
        repeated = builder.shuffle_vector(first, first, lane_zero)
        product = builder.fmul(repeated, args[2], flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return total(total, total.dtype, strip), generate
