"""Twins of `sampling.lda`. They work in float64, so that they make the reference's very draws."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..arrays import Array, Sparse
from .matmul import aligned
from .runtime import threads
from .runtime.jit import helper, jit
from .runtime.threads import in_parts

_BLOCK = 8  # topics
_WORTH_A_THREAD = 2_000  # tokens


def _check_ids(ids: Array, n: int) -> None:
    if len(ids) and not 0 <= ids.min() <= ids.max() < n:
        raise ValueError(f"ids must be from 0 to {n - 1}")


def _check_tokens(words: Array, starts: Array, V: int) -> None:
    _check_ids(words, V)
    if starts[0] != 0 or starts[-1] != len(words) or (np.diff(starts) < 0).any():
        raise ValueError("starts must rise from 0 to the number of tokens")


@intrinsic
def _block_weight(_: Any, from_document: Any, of_word: Any, beta: Any, start: Any) -> Any:
    """The sum of from_document * (of_word + beta) over one block, in vector instructions.

    Numba would unroll so short a loop, and then take its numbers one at a time.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), _BLOCK)

        def block(i: int) -> Any:
            data = context.make_array(signature.args[i])(context, builder, args[i]).data
            address = builder.bitcast(builder.gep(data, [args[3]]), vector.as_pointer())
            return builder.load(address, align=8)

        def pick(x: Any, lanes: Iterable[int]) -> Any:
            mask = ir.Constant(ir.VectorType(ir.IntType(32), _BLOCK), list(lanes))
            return builder.shuffle_vector(x, x, mask)

        first = ir.IntType(32)(0)
        betas = pick(builder.insert_element(vector(None), args[2], first), [0] * _BLOCK)
        sums = builder.fmul(block(0), builder.fadd(block(1), betas))
        for gap in 4, 2, 1:
            sums = builder.fadd(sums, pick(sums, (lane ^ gap for lane in range(_BLOCK))))
        return builder.extract_element(sums, first)

    return types.float64(from_document, of_word, types.float64, types.uintp), generate


@helper
def _draw_topic(from_document: Array, of_word: Array, beta: float, u: float, before: Array) -> Any:
    """Find the block of topics, and then the topic within it, with no branch to guess wrong.

    One running sum over all K would make each addition wait for the one before.
    """
    total, width = 0.0, np.uintp(_BLOCK)
    for block in range(np.uintp(len(before))):
        before[block] = total
        total += _block_weight(from_document, of_word, beta, np.uintp(block) * width)
    point, found = u * total, np.uintp(0)
    for later in range(np.uintp(1), np.uintp(len(before))):
        found += np.uintp(before[later] <= point)
    k = first = found * width
    total = before[found]
    for j in range(_BLOCK - 1):
        topic = first + np.uintp(j)
        total += from_document[topic] * (of_word[topic] + beta)
        k += np.uintp(total <= point)
    return k


@jit
def _sweep(
    words: Array,
    starts: Array,
    z: Array,
    n_wk: Array,
    n_k: Array,
    alpha: float,
    beta: float,
    uniforms: Array,
    n_dk: Array,
    from_document: Array,
    before: Array,
) -> None:
    """`from_document` is (n_dk + alpha) / (n_k + V beta). A token changes only two of them."""
    K, last, smoothing = len(n_k), np.uintp(len(n_k) - 1), len(n_wk) * beta
    for d in range(len(starts) - 1):
        n_dk[:] = 0
        for i in range(starts[d], starts[d + 1]):
            n_dk[z[i]] += 1
        for k in range(K):
            from_document[k] = (n_dk[k] + alpha) / (n_k[k] + smoothing)
        for i in range(np.uintp(starts[d]), np.uintp(starts[d + 1])):
            of_word, old = n_wk[np.uintp(words[i])], np.uintp(z[i])
            of_word[old] -= 1
            n_dk[old] -= 1
            n_k[old] -= 1
            from_document[old] = (n_dk[old] + alpha) / (n_k[old] + smoothing)
            new = min(_draw_topic(from_document, of_word, beta, uniforms[i], before), last)
            of_word[new] += 1
            n_dk[new] += 1
            n_k[new] += 1
            from_document[new] = (n_dk[new] + alpha) / (n_k[new] + smoothing)
            z[i] = new


def lda_sweep(
    words: Array, starts: Array, z: Array, n_wk: Array, alpha: float, beta: float, uniforms: Array
) -> tuple[Array, Array]:
    V, K = n_wk.shape
    _check_tokens(words, starts, V)
    _check_ids(z, K)
    if not words.shape == z.shape == uniforms.shape:
        raise ValueError("each token needs a topic and a uniform number")
    n_blocks = -(-K // _BLOCK)
    z, padded = z.copy(), aligned((V, n_blocks * _BLOCK), np.dtype(np.float64))
    padded[:, :K], padded[:, K:] = n_wk, 0  # the added topics get no weight
    n_k = padded.sum(axis=0)[:K]
    room = np.zeros(K), np.zeros(n_blocks * _BLOCK), np.zeros(n_blocks)
    _sweep(words, starts, z, padded, n_k, float(alpha), float(beta), uniforms, *room)
    return z, padded[:, :K].astype(n_wk.dtype)


@jit
def _resample(mass: Array, weights: Array, u: float, parents: Array, spare: Array) -> None:
    R, parent, cumulative = len(weights), 0, weights[0]
    for r in range(R):
        while parent < R - 1 and cumulative <= (u + r) / R:
            parent += 1
            cumulative += weights[parent]
        parents[r] = parent
    for k in range(len(mass)):
        for r in range(R):
            spare[r] = mass[k, np.uintp(parents[r])]
        for r in range(R):
            mass[k, r] = spare[r]
    weights[:] = 1 / R


@jit
def _filter(
    part: int,
    n_parts: int,
    words: Array,
    starts: Array,
    phi: Array,
    alpha: float,
    uniforms: Array,
    masses: Array,
    room: Array,
    all_topics: Array,
    log_p: Array,
) -> None:
    """`mass` is n_dk + alpha, as (K, particles): the inner loops take many particles at once."""
    mass, topics = masses[part], all_topics[part]
    weights, left = room[part, 0], room[part, 1]
    K, R = mass.shape
    for d in range(part, len(log_p), n_parts):
        mass[:] = alpha
        weights[:] = 1 / R
        for i in range(starts[d], starts[d + 1]):
            of_word, u0, u1 = phi[words[i]], uniforms[i, 0], uniforms[i, 1]
            left[:] = 0
            for k in range(K):
                p = of_word[k]
                for r in range(R):
                    left[r] += p * mass[k, r]
            total = squares = 0.0
            for r in range(R):
                weights[r] *= left[r]
                total += weights[r]
            log_p[d] += math.log(total / (i - starts[d] + K * alpha))
            for r in range(R):
                weights[r] /= total
                squares += weights[r] ** 2
                left[r] *= u0 + r * u1 - np.floor(u0 + r * u1)
                topics[r] = 0
            for k in range(K - 1):
                p = of_word[k]
                for r in range(R):
                    left[r] -= p * mass[k, r]
                    topics[r] += left[r] >= 0
            for r in range(R):
                mass[np.uintp(topics[r]), r] += 1
            if R * squares > 2:
                _resample(mass, weights, uniforms[i, 2], topics, left)


def left_to_right(
    words: Array, starts: Array, phi: Array, alpha: float, n_particles: int, uniforms: Array
) -> Array:
    _check_tokens(words, starts, len(phi))
    if uniforms.shape != (len(words), 3) or n_particles < 1:
        raise ValueError("each token needs three uniform numbers, and there must be a particle")
    T, K, R = threads.N_THREADS, phi.shape[1], n_particles
    phi, log_p = np.ascontiguousarray(phi, np.float64), np.zeros(len(starts) - 1)
    given = words, starts, phi, float(alpha), uniforms
    room = aligned((T, K, R), phi.dtype), aligned((T, 2, R), phi.dtype), np.empty((T, R), np.int64)
    in_parts(_filter, *given, *room, log_p, worthwhile=len(words) >= _WORTH_A_THREAD)
    return log_p


@jit
def _mixes(
    part: int,
    n_parts: int,
    starts: Array,
    words: Array,
    counts: Array,
    phi: Array,
    alpha: float,
    steps: int,
    room: Array,
    mixes: Array,
) -> None:
    pull, K = room[part], phi.shape[1]
    for d in range(part, len(mixes), n_parts):
        theta = mixes[d]
        for _ in range(steps):
            pull[:] = 0
            for entry in range(starts[d], starts[d + 1]):
                of_word, p = phi[words[entry]], 0.0
                for k in range(K):
                    p += theta[k] * of_word[k]
                ratio = counts[entry] / p
                for k in range(K):
                    pull[k] += ratio * of_word[k]
            total = 0.0
            for k in range(K):
                theta[k] = theta[k] * pull[k] + alpha
                total += theta[k]
            for k in range(K):
                theta[k] /= total


def topic_mixes(counts: Sparse, phi: Array, alpha: float, steps: int) -> Array:
    V, K = phi.shape
    if counts.shape[1] != V:
        raise ValueError(f"counts of shape {counts.shape} do not fit phi of shape {phi.shape}")
    phi, mixes = np.ascontiguousarray(phi, np.float64), np.full((counts.shape[0], K), 1 / K)
    given = counts.indptr, counts.indices, counts.data, phi, float(alpha), steps
    room = np.empty((threads.N_THREADS, K + 16))  # the threads' rows share no cache line
    in_parts(_mixes, *given, room, mixes, worthwhile=counts.nnz >= _WORTH_A_THREAD)
    return mixes
