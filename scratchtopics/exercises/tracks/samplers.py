"""Judges of samplers. They count what many chains do, and compare that with enumeration.

So an answer may use its random numbers as it likes. The test is Chernoff's bound: the chance
that n independent draws show an event of probability p as far out as frequency f is at most
2 exp(-n KL(f || p)). That holds for every n and p, with no normal approximation.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import expit, logsumexp, rel_entr, softmax

from ... import sampling
from ...arrays import Array
from ..exercise import Failure
from .judges import Function, Inputs, by_name, call, dense, difference, miscounted, misshapen

FALSE_ALARM = 1e-12  # for each event. The whole catalogue tests fewer than 10,000
CHAINS = 1000  # for each unit of size


def implausible(events: Sequence[str], happened: Array, p: Array) -> str:
    """A complaint if an event came too often or too seldom.    happened: (draws, events)"""
    f, p = happened.mean(axis=0), np.clip(p, 1e-12, 1 - 1e-12)
    surprise = len(happened) * (rel_entr(f, p) + rel_entr(1 - f, 1 - p))
    i = surprise.argmax()
    if surprise[i] < math.log(2 / FALSE_ALARM):
        return ""
    return (
        f"{events[i]} in {f[i]:.1%} of {len(happened)} draws, but its exact probability is"
        f" {p[i]:.1%}. That is too far off to be chance."
    )


def _wrong_rows(name: str, drawn: Array, rows: Array, p: Array) -> str:
    """Is each drawn row one of `rows`, and is each of those as common as `p` says?"""
    happened = (drawn[:, None] == rows).all(axis=2)
    if not happened.any(axis=1).all():
        return f"{name} = {drawn[happened.any(axis=1).argmin()].tolist()}, which is impossible."
    return implausible([f"{name} = {row}" for row in rows.astype(int).tolist()], happened, p)


def _documents(p: Array, D: int) -> tuple[Array, Array]:
    """Every vector of counts of D words, and its probability under each row of p."""
    V = p.shape[-1]
    sequences = np.array([np.bincount(s, minlength=V) for s in product(range(V), repeat=D)])
    v, orders = np.unique(sequences, axis=0, return_counts=True)
    return v, orders * np.exp(np.log(p) @ v.T)


def _state_probabilities(mu: Array, states: Array) -> Array:
    return np.where(states, mu[:, None], 1 - mu[:, None]).prod(axis=2)


def _model(rng: np.random.Generator, size: int) -> tuple[Array, Array, Array]:
    K, V = (1, 2) if size == 1 else (2, 3)
    return rng.normal(size=(K, V)), rng.normal(0, 0.6, K), rng.normal(0, 0.6, V)


def _two_kinds(size: int) -> tuple[Array, Array]:
    """Chains take turns to be of kind 0 and 1. Returns each chain's kind, each kind's length."""
    return np.arange(CHAINS * size) % 2, np.array([1 + size // 2, 1 + size // 4])


def _verdict(function: Function, inputs: Inputs, message: str) -> Failure | None:
    return Failure(message, by_name(function, inputs)) if message else None


def judge_draw_words(answer: Function, rng: np.random.Generator, size: int) -> Failure | None:
    kind, D = _two_kinds(size)
    p = rng.dirichlet(np.full(min(size + 1, 3), 2), 2)
    inputs: Inputs = [p[kind], D[kind], rng.random(D[kind].sum())], {}
    v = call(answer, inputs)
    message = misshapen("v", v, p[kind].shape)
    for k in 0, 1:
        name = f"With D = {D[k]} and p = {p[k].round(3).tolist()}, v"
        message = message or _wrong_rows(name, dense(v)[kind == k], *_documents(p[k], D[k]))
    return _verdict(sampling.draw_words, inputs, message)


def judge_block_sweep(answer: Function, rng: np.random.Generator, size: int) -> Failure | None:
    (W, a, b), (kind, D) = _model(rng, size), _two_kinds(size)
    states = sampling.all_states(len(W))
    start = states[rng.permutation(len(states))[:2]].astype(float)
    uniforms = rng.random(D[kind].sum()), rng.random(start[kind].shape)
    inputs: Inputs = [W, a, b, start[kind], D[kind], *uniforms], {}
    result = call(answer, inputs)

    def complaint() -> str:
        v, mu, h = result
        shape = start[kind].shape
        if message := misshapen("v", v, (len(kind), len(b))) or misshapen("h", h, shape):
            return message
        v, h, message = dense(v), dense(h), ""
        for k in 0, 1:
            rows, p = _documents(softmax(b + start[k] @ W), D[k])
            joint = p[:, None] * _state_probabilities(expit(rows @ W.T + D[k] * a), states)
            pairs = np.array([np.concatenate(pair) for pair in product(rows, states)])
            mine, case = kind == k, f"From h = {start[k].tolist()} with D = {D[k]},"
            message = (
                message
                or _wrong_rows(f"{case} v", v[mine], rows, p)
                or difference({"mu": mu}, {"mu": expit(v @ W.T + D[kind, None] * a)})
                or _wrong_rows(f"{case} the new h", h[mine], states, joint.sum(axis=0))
                or _wrong_rows(f"{case} [*v, *h]", np.hstack([v, h])[mine], pairs, joint.ravel())
            )
        return message

    message = miscounted(result, ("v", "mu", "h")) or complaint()
    return _verdict(sampling.block_sweep, inputs, message)


def judge_collapsed(answer: Function, rng: np.random.Generator, size: int) -> Failure | None:
    (W, a, b), (kind, _) = _model(rng, size), _two_kinds(size)
    K, S = len(W), 1 + size // 3
    states = sampling.all_states(K).astype(float)
    g = sampling.log_weights(W, a, b, states)
    start = rng.permutation(len(states))[:2]
    D = rng.uniform(0.5, 3, (S, 2)) / np.abs(g - g.mean()).mean()  # neither frozen nor uniform
    D = np.minimum(D, 50)
    inputs: Inputs = [W, a, b, states[start][kind], D[:, kind], rng.random((S, len(kind), K))], {}
    result = call(answer, inputs)

    def complaint() -> str:
        h, p, history = result
        if message := misshapen("h", h, (len(kind), K)) or misshapen("g", history, (S, len(kind))):
            return message
        p_of_h, g_of_h = sampling.word_distribution(W, a, b, dense(h))
        yours = {"p": p, "g[-1]": dense(history)[-1]}
        if message := difference(yours, {"p": p_of_h, "g[-1]": g_of_h}):
            return f"{message} Both must be those of the h that you return."
        visited = np.abs(dense(history)[..., None] - g).argmin(axis=2)
        message = difference({"g": history}, {"g": g[visited]})
        for k in 0, 1:
            exact = np.eye(len(states))[start[k]]
            for sweep in range(S):
                for unit in range(K):
                    flipped = np.arange(len(states)) ^ (1 << (K - 1 - unit))
                    exact = (exact + exact[flipped]) * expit(D[sweep, k] * (g - g[flipped]))
                drawn = dense(h) if sweep == S - 1 else states[visited[sweep]]
                name = f"From h = {states[start[k]].tolist()}, sweep {sweep + 1} gave h"
                message = message or _wrong_rows(name, drawn[kind == k], states, exact)
        return message

    message = miscounted(result, ("h", "p", "g")) or complaint()
    return _verdict(sampling.collapsed_sweeps, inputs, message)


def _ais_weights(W: Array, a: Array, b: Array, D: int, steps: int) -> tuple[Array, Array]:
    """The log weight of every path that a run can take, and the path's probability."""
    (K, V), states = W.shape, sampling.all_states(len(W))
    v, p = _documents(np.full(V, 1 / V), D)
    x, log_w = v @ W.T + D * a, np.array(D * math.log(V) + K * math.log(2))
    for step in range(steps):  # each step adds an axis: which document the run is at
        beta, next_beta = step / steps, (step + 1) / steps
        if step:
            words = softmax(beta * (b + states @ W), axis=1)
            move = _state_probabilities(expit(beta * x), states) @ _documents(words, D)[1]
            p = p[..., None] * move
        gain = (np.logaddexp(0, next_beta * x) - np.logaddexp(0, beta * x)).sum(axis=1)
        log_w = log_w[..., None] + gain + v @ b / steps
    return log_w.ravel(), p.ravel()


def judge_ais(answer: Function, rng: np.random.Generator, size: int) -> Failure | None:
    W, a, b = _model(rng, size)
    D, steps, n = 1 + size // 2, min(size, 3), CHAINS * size // 2
    how = {"n_runs": n, "steps": steps, "rng": np.random.default_rng(rng.integers(2**63))}
    inputs: Inputs = [W, a, b, D], how | {"ops": sampling}
    log_w = call(answer, inputs)
    if message := misshapen("log_w", log_w, (n,)):
        return _verdict(sampling.anneal_temperature, inputs, message)

    log_w, (possible, p) = dense(log_w)[:, None], _ais_weights(W, a, b, D, steps)

    def could_be(log_w: Array) -> bool:
        return bool(np.abs(np.unique(log_w)[:, None] - possible).min(axis=1).max() < 1e-6)

    if could_be(log_w):
        marks = np.quantile(possible, np.linspace(0, 1, 50)) + 1e-5
        events = [f"log w is under {mark:.4f}" for mark in marks]
        message = implausible(events, log_w < marks, p @ (possible[:, None] < marks))
        message = message and f"{message} The weights are right, so look at the Gibbs sweep."
    else:
        message = (
            "Some log w is not the weight of any path that a run could take. Your estimate of"
            f" log Z is {logsumexp(log_w) - math.log(n):.4f}, and enumeration gives"
            f" {logsumexp(possible, b=p):.4f}."
        )
        gaps = {"D log V": D * math.log(len(b)), "K log 2": len(a) * math.log(2)}
        gaps["D log V + K log 2"] = sum(gaps.values())
        if fits := [name for name, gap in gaps.items() if could_be(log_w + gap)]:
            which = " and also ".join(fits)
            message += f" Every log w is too small by {gaps[fits[0]]:.4f}, which here is {which}."
    return _verdict(sampling.anneal_temperature, inputs, message)
