"""Twins of one LSTM layer.

Each thread takes its share of the sentences through every step. Its sentences are sorted longest
first and stored step by step, so those still being read are always adjacent rows, and padding
has no row at all. A row holds [x, h_before, 1], so one product gives the gates, and one more at
the end gives the gradient of all the weights. Each gate is padded to whole strips.

The order of the rows depends on the number of threads, and so does the rounding of that gradient.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Grads
from .elementary import copy, sigmoid, tanh
from .matmul import aligned, in_panels, matmul, times_panels, whole_strips
from .runtime import threads
from .runtime.jit import jit
from .runtime.threads import in_parts

_WORTH_A_THREAD = 2_000_000  # multiplications


class Plan(NamedTuple):
    order: Array  # (lots, most sentences): each lot's sentences, longest first
    starts: Array  # (lots, T + 1): the row at which each step of each lot starts


def _plan(lengths: Array, T: int) -> Plan:
    """Deal the sentences into a lot for each thread."""
    lots = threads.N_THREADS
    order = np.zeros((lots, -(-len(lengths) // lots)), np.intp)
    starts = np.zeros((lots, T + 1), np.intp)
    _fill_plan(lengths, np.argsort(-lengths, kind="stable"), order, starts)
    return Plan(order, starts)


@jit
def _fill_plan(lengths: Array, longest_first: Array, order: Array, starts: Array) -> None:
    lots, T = len(starts), starts.shape[1] - 1
    for rank, sentence in enumerate(longest_first):
        order[rank % lots, rank // lots] = sentence
        for t in range(min(lengths[sentence], T)):
            starts[rank % lots, t + 1] += 1
    row = 0
    for lot in range(lots):
        for t in range(T + 1):
            row += starts[lot, t]
            starts[lot, t] = row


@jit
def _gates_forward(z: Array, c_before: Array, cell: Array, h: Array) -> None:
    """z becomes the gates, and `cell` [c, tanh c]."""
    P = len(h)
    i, f, g, o = z[:P], z[P : 2 * P], z[2 * P : 3 * P], z[3 * P :]
    c, tanh_c = cell[:P], cell[P:]
    for j in range(2 * P):
        z[j] = sigmoid(z[j])
    for j in range(P):
        g[j] = tanh(g[j])
    for j in range(P):
        o[j] = sigmoid(o[j])
    for j in range(P):
        c[j] = f[j] * c_before[j] + i[j] * g[j]
    for j in range(P):
        tanh_c[j] = tanh(c[j])
    for j in range(P):
        h[j] = o[j] * tanh_c[j]


@jit
def _forward(
    part: int,
    n_parts: int,
    plan: Plan,
    x: Array,
    panels: Array,
    inputs: Array,
    gates: Array,
    cells: Array,
    room: Array,
    states: Array,
) -> None:
    (_, T, I), H = x.shape, states.shape[2]
    for lot in range(part, len(room), n_parts):
        order, starts, h, zeros = plan.order[lot], plan.starts[lot], room[lot, 0], room[lot, 1]
        for t in range(T):
            top, bottom = starts[t], starts[t + 1]
            for n in range(bottom - top):
                copy(x[order[n], t], inputs[top + n])
                copy(states[order[n], t - 1] if t else zeros[:H], inputs[top + n, I:])
                inputs[top + n, I + H] = 1
            times_panels(inputs[top:bottom], panels, gates[top:bottom])
            for n in range(bottom - top):
                c_before = cells[starts[t - 1] + n] if t else zeros
                _gates_forward(gates[top + n], c_before, cells[top + n], h)
                copy(h, states[order[n], t])


class Cache(NamedTuple):
    plan: Plan
    W: Array  # (I + H + 1, 4H): W_x over W_h over b
    inputs: Array  # (rows, I + H + 1)
    gates: Array  # (rows, 4P), where P is H rounded up to whole strips
    cells: Array  # (rows, 2P)
    shape: tuple[int, ...]  # of x


def lstm_forward(
    x: Array, W_x: Array, W_h: Array, b: Array, *, lengths: Array
) -> tuple[Array, Any]:
    (B, T, I), H = x.shape, len(W_h)
    if (W_x.shape, W_h.shape, b.shape, lengths.shape) != ((I, 4 * H), (H, 4 * H), (4 * H,), (B,)):
        raise ValueError(f"the weights or lengths do not fit x of shape {x.shape}")
    x, P, plan = np.ascontiguousarray(x), whole_strips(H, x), _plan(lengths.astype(np.intp), T)
    W = np.vstack([W_x, W_h, b], dtype=x.dtype)
    padded = np.zeros((len(W), 4, P), x.dtype)
    padded[:, :, :H] = W.reshape(-1, 4, H)

    N = plan.starts[-1, -1]
    inputs = np.empty((N, len(W)), x.dtype)
    gates, cells = aligned((N, 4 * P), x.dtype), aligned((N, 2 * P), x.dtype)
    room, states = np.zeros((len(plan.order), 8, P), x.dtype), np.zeros((B, T, H), x.dtype)
    panels = in_panels(padded[:-1].reshape(I + H, -1), padded[-1].ravel())
    arrays = x, panels, inputs, gates, cells, room, states
    in_parts(_forward, plan, *arrays, worthwhile=N * W.size >= _WORTH_A_THREAD)
    return states, Cache(plan, W, inputs, gates, cells, x.shape)


@jit
def _gates_backward(
    gates: Array, c_before: Array, tanh_c: Array, d_h: Array, d_c: Array, d_z: Array
) -> None:
    """Fill d_z, and turn d_c into the gradient of c_before."""
    P, one = len(d_h), d_h.dtype.type(1)
    i, f, g, o = gates[:P], gates[P : 2 * P], gates[2 * P : 3 * P], gates[3 * P :]
    d_i, d_f, d_g, d_o = d_z[:P], d_z[P : 2 * P], d_z[2 * P : 3 * P], d_z[3 * P :]
    # Short loops over few arrays, so that LLVM can tell that they do not overlap.
    for j in range(P):
        d_o[j] = d_h[j] * tanh_c[j] * o[j] * (one - o[j])
    for j in range(P):
        d_c[j] += d_h[j] * o[j] * (one - tanh_c[j] * tanh_c[j])
    for j in range(P):
        d_i[j] = d_c[j] * g[j] * i[j] * (one - i[j])
    for j in range(P):
        d_f[j] = d_c[j] * c_before[j] * f[j] * (one - f[j])
    for j in range(P):
        d_g[j] = d_c[j] * i[j] * (one - g[j] * g[j])
    for j in range(P):
        d_c[j] *= f[j]


@jit
def _backward(
    part: int,
    n_parts: int,
    cache: Cache,
    d_states: Array,
    panels: Array,
    d_z: Array,
    d_inputs: Array,
    d_c: Array,
    room: Array,
    d_x: Array,
) -> None:
    (_, T, I), H, P = d_x.shape, d_states.shape[2], d_c.shape[2]
    for lot in range(part, len(room), n_parts):
        order, starts = cache.plan.order[lot], cache.plan.starts[lot]
        d_h, zeros, padded = room[lot, 0, :P], room[lot, 1], room[lot, 2]
        for t in range(T - 1, -1, -1):
            top, bottom = starts[t], starts[t + 1]
            for n in range(bottom - top):
                from_output, carried = d_states[order[n], t], d_inputs[lot, n, I:]
                for j in range(H):
                    d_h[j] = from_output[j] + carried[j]
                c_before = cache.cells[starts[t - 1] + n] if t else zeros
                row = top + n
                _gates_backward(
                    cache.gates[row], c_before, cache.cells[row, P:], d_h, d_c[lot, n], padded
                )
                for gate in range(4):  # in order, so each overwrites the last one's padding
                    copy(padded[gate * P : (gate + 1) * P], d_z[row, gate * H :])
            times_panels(d_z[top:bottom], panels, d_inputs[lot])
            for n in range(bottom - top):
                copy(d_inputs[lot, n], d_x[order[n], t])


def lstm_backward(d_states: Array, cache: Any) -> Grads:
    (B, T, I), W, dtype = cache.shape, cache.W, cache.W.dtype
    H, P, (lots, most) = W.shape[1] // 4, cache.cells.shape[1] // 2, cache.plan.order.shape
    if d_states.shape != (B, T, H):
        raise ValueError(f"d_states has shape {d_states.shape}, not {(B, T, H)}")
    d_z, d_x = np.empty((len(cache.inputs), 4 * H), dtype), np.zeros((B, T, I), dtype)
    d_inputs = np.zeros((lots, most, whole_strips(I + H, W)), dtype)
    d_c, room = np.zeros((lots, most, P), dtype), np.zeros((lots, 6, 4 * P), dtype)
    panels = in_panels(W[:-1].T)
    arrays = np.ascontiguousarray(d_states, dtype), panels, d_z, d_inputs, d_c, room, d_x
    in_parts(_backward, cache, *arrays, worthwhile=len(d_z) * W.size >= _WORTH_A_THREAD)
    d_W = matmul(cache.inputs.T, d_z)
    return {"x": d_x, "W_x": d_W[:I], "W_h": d_W[I:-1], "b": d_W[-1]}
