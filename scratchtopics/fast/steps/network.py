"""What the steps share: dense layers in buffers that are allocated once, and their update.

A *pair* is an array (2, rows, width): a value, and its gradient. Kernels find the layers in a table
of addresses, so that one compiled kernel serves networks of every depth.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...arrays import Array, Params
from ..adam import adam_row
from ..elementary import add_to, tanh
from ..matmul import DEPTH, add_product, aligned_zeros
from ..runtime import threads
from ..runtime.jit import jit
from ..runtime.views import flat, matrix
from ..transpose import transpose_into

LINEAR, RELU, TANH = range(3)
_BLOCK = 54, 512  # of a weight matrix: its gradient is still in cache when Adam reads it
_WORTH_A_THREAD = 3_000_000  # multiplications


class Network:
    """A twin's base. Its `__init__` lays out the layers, and calling it takes a step."""

    def __init__(self, params: Params, trainer: Any, n_rows: int) -> None:
        self.params, self.optimiser, self.n_rows = dict(params), trainer.descent.optimiser, n_rows
        self.dtype = params["b"].dtype
        self.rows = 0  # which of `update`'s n_rows counts the rows of the next layers
        self.room = aligned_zeros((threads.N_THREADS, DEPTH, 64), self.dtype)
        self.gradients: Params = {}
        self._layers: list[Any] = []
        self._weights: list[Any] = []
        self._kept: list[Any] = [trainer.options]  # whatever a table has the address of
        self._identities: list[int] = []
        self._work = 0  # multiplications

    @staticmethod
    def can_address(params: Params, dtype: str) -> bool:
        return all(p.flags.carray and p.dtype == dtype for p in params.values())

    def serves(self, params: Params, batch: Any, trainer: Any) -> bool:
        """Whether the tables still point at the model's arrays, and have room for this batch."""
        return self._identities == _identities(params, trainer) and self.fits(batch)

    def step(self, batch: Any, moment: Any, trainer: Any) -> float:
        raise NotImplementedError

    def __call__(self, batch: Any, moment: Any, trainer: Any) -> float:
        loss = self.step(batch, moment, trainer)
        self._identities = self._identities or _identities(self.params, trainer)
        return loss

    def fits(self, counts: Any) -> bool:
        return bool(counts.shape[0] <= self.n_rows and counts.shape[1] == len(self.params["b"]))

    def pair(self, width: int, n_rows: int = 0) -> Array:
        return aligned_zeros((2, n_rows or self.n_rows, width), self.dtype)

    def learn(self, name: str, x: Array | None, d_y: Array) -> None:
        """This parameter's gradient is x^T d_y, or with no x the sum of d_y's rows."""
        param = self.params[name]
        self.gradients[name] = aligned_zeros(param.shape, self.dtype)
        arrays = param, *self.optimiser.moments(name, param), self.gradients[name], x, d_y
        self._weights.append([*map(self._entry, arrays), (self.rows, 0, 0, 0)])
        self._table, self._work = (
            np.array(self._weights, np.intp),
            self._work + len(d_y) * param.size,
        )

    def dense(
        self, x: Any, W: str, b: str = "", then: int = LINEAR, *, y: Any = None, into: Any = None
    ) -> Array:
        """then(x W + b), in a new pair or `into` one; or then(y + x W + b), in y.

        An x that is cut to x[:1] gets no gradient.
        """
        adds, y = y is not None, into if y is None else y
        y = self.pair(self.params[W].shape[1], len(x[0])) if y is None else y
        for name, inputs in (W, x[0]), (b, None):
            if name:
                self.learn(name, inputs, y[-1])
        d_x = x[1] if len(x) == 2 else None
        arrays = self.params.get(W), self.params.get(b), x[0], d_x, y[0], y[-1]
        self._layers.append([*map(self._entry, arrays), (then, adds, 0, 0)])
        return y

    def gaussian(self, x: Array, name: str, then: int) -> tuple[Array, Array]:
        """As `variational.network_forward`."""
        i = 1
        while f"{name}.{i}.b" in self.params:
            x, i = self.dense(x, f"{name}.{i}.W", f"{name}.{i}.b", then), i + 1
        mu, log_sigma = (f"{name}.{head}." for head in ("mu", "log_sigma"))
        return self.dense(x, mu + "W", mu + "b"), self.dense(x, log_sigma + "W", log_sigma + "b")

    def layers(self) -> Array:
        """The table of the layers that were added since the last call."""
        table, self._layers = np.array(self._layers, np.intp), []
        return table

    def in_parts(self, kernel: Any, *args: Any) -> None:
        threads.in_parts(kernel, *args, worthwhile=self._work >= _WORTH_A_THREAD)

    def constants(self, names: Iterable[str], rate: float) -> Array:
        """Count an update of each parameter, and give what `adam_row` needs for it."""
        adam, (beta1, beta2), rows = self.optimiser, self.optimiser.betas, []
        for name in names:
            (step, eps), decay = adam.advance(name, rate), adam.decay_of(name, self.params[name])
            rows.append((step, 1 - rate * decay, eps, beta1, beta2, 1 - beta1, 1 - beta2))
        return np.array(rows, self.dtype)

    def update(self, rate: float, n_rows: Sequence[int]) -> None:
        self.in_parts(_update, self._table, np.array(n_rows), self.constants(self.gradients, rate))

    def _entry(self, array: Array | None) -> tuple[int, ...]:
        if array is None:
            return 0, 0, 0, 0
        self._kept.append(rows := np.atleast_2d(array))
        return rows.ctypes.data, *rows.shape, rows.strides[0] // rows.itemsize


def _identities(params: Params, trainer: Any) -> list[int]:
    optimiser = trainer.descent.optimiser
    things = optimiser, trainer.options, *params.values(), *optimiser.state.values()
    return [*map(id, things), threads.N_THREADS]


@jit
def forward(layers: Array, top: int, bottom: int, room: Array) -> None:
    """Take these rows through the layers, and clear the gradients that `backward` adds to."""
    for layer in layers:
        W, b, then = matrix(layer[0], room), matrix(layer[1], room), layer[6, 0]
        x, y = matrix(layer[2], room)[top:bottom], matrix(layer[4], room)[top:bottom]
        d_x = matrix(layer[3], room)[top:bottom]
        for i in range(len(d_x)):
            d_x[i] = 0
        for i in range(len(y)):
            if not layer[6, 1]:
                y[i] = 0
            if len(b):
                add_to(y[i], 1, b[0])
        add_product(x, W, y)
        for i in range(len(y)):
            row = flat(y[i])
            for j in range(len(row) * (then == RELU)):
                row[j] *= row[j] > 0
            for j in range(len(row) * (then == TANH)):
                row[j] = tanh(row[j])


@jit
def add_product_transposed(d_y: Array, W: Array, d_x: Array, room: Array) -> None:
    """d_x += d_y @ W^T, with W turned over in `room`, a block at a time."""
    depth, width = room.shape
    for i in range(0, len(W), width):
        for k in range(0, W.shape[1], depth):
            block = W[i : i + width, k : k + depth]
            transpose_into(block, room)
            add_product(d_y[:, k : k + depth], room[: block.shape[1]], d_x[:, i : i + width])


@jit
def backward(layers: Array, top: int, bottom: int, room: Array) -> None:
    """Leave each y's gradient as that of x W + b, and add each x's."""
    one = room.dtype.type(1)
    for n in range(len(layers) - 1, -1, -1):
        layer, then = layers[n], layers[n, 6, 0]
        y, d_y = matrix(layer[4], room)[top:bottom], matrix(layer[5], room)[top:bottom]
        for i in range(len(y)):
            row, d_row = flat(y[i]), flat(d_y[i])
            for j in range(len(row) * (then == RELU)):
                d_row[j] *= row[j] > 0
            for j in range(len(row) * (then == TANH)):
                d_row[j] *= one - row[j] * row[j]
        d_x = matrix(layer[3], room)[top:bottom]
        if len(d_x):
            add_product_transposed(d_y, matrix(layer[0], room), d_x, room)


@jit
def _update(part: int, n_parts: int, weights: Array, n_rows: Array, constants: Array) -> None:
    """Blocks are dealt out in turn. A gradient is added to what its array holds, then cleared."""
    (height, width), turn = _BLOCK, 0
    for weight, own in zip(weights, constants):
        w, m, s = matrix(weight[0], own), matrix(weight[1], own), matrix(weight[2], own)
        g, n = matrix(weight[3], own), n_rows[weight[6, 0]]
        x, d_y = matrix(weight[4], own)[:n], matrix(weight[5], own)[:n]
        for top in range(0, len(w), height):
            for left in range(0, w.shape[1], width):
                rows, cut, turn = slice(top, top + height), slice(left, left + width), turn + 1
                if turn % n_parts != part:
                    continue
                add_product(x[:, rows].T, d_y[: len(x), cut], g[rows, cut])
                for i in range(n - len(x)):
                    add_to(g[0, cut], 1, d_y[i, cut])
                for i in range(top, min(top + height, len(w))):
                    row = flat(g[i, cut])
                    adam_row(flat(w[i, cut]), flat(m[i, cut]), flat(s[i, cut]), row, own)
                    row[:] = 0
