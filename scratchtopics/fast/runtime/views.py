"""Other views of an array's memory. They are intrinsics, since a kernel cannot return an array."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _view(context: Any, builder: Any, kind: Any, data: Any, shape: Any, steps: Any = ()) -> Any:
    """`steps` are the strides, in numbers, of all but the last axis."""
    view, size = context.make_array(kind)(context, builder), shape[0].type(kind.dtype.bitwidth // 8)
    strides = [*(builder.mul(step, size) for step in steps), size]
    context.populate_array(
        view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return view._getvalue()


@intrinsic
def any_layout(_: Any, array: Any) -> Any:
    """The same array, typed so that one compiled kernel serves every slice and transpose."""
    kind = types.Array(array.dtype, array.ndim, "A")
    return kind(array), lambda context, builder, signature, args: args[0]


@intrinsic
def flat(_: Any, array: Any) -> Any:
    """Numbers that lie side by side, as one contiguous row: a loop over it vectorises."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = context.make_array(array)(context, builder, args[0])
        return _view(context, builder, signature.return_type, given.data, [given.nitems])

    return types.Array(array.dtype, 1, "C")(array), generate


@intrinsic
def matrix(_: Any, entry: Any, like: Any) -> Any:
    """The matrix with this [address, height, width, step from row to row], in `like`'s dtype."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(entry)(context, builder, args[0]).data
        places = (builder.gep(data, [context.get_constant(types.intp, i)]) for i in range(4))
        address, *shape, step = map(builder.load, places)
        start = builder.inttoptr(address, context.get_value_type(types.CPointer(like.dtype)))
        return _view(context, builder, signature.return_type, start, shape, [step])

    return types.Array(like.dtype, 2, "A")(entry, like), generate


@intrinsic
def itemsize(_: Any, array: Any) -> Any:
    """As `array.itemsize`, but known to the compiler."""
    size = array.dtype.bitwidth // 8
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, size)


@intrinsic
def claim(_: Any, counter: Any) -> Any:
    """counter[0], which goes up by one. No two threads get the same number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(types.intp, 1), "monotonic")

    return types.intp(counter), generate
