"""Twin of both Boltzmann models' steps. The chains are `training.chains`' own, on the ops' twins."""

import math
from typing import Any

import numpy as np

from ...arrays import Array, Params, Sparse
from ..adam import adam_row
from ..bags import add_up_rows
from ..conditionals import distribute, scatter
from ..elementary import add_to, dot, sigmoid
from ..matmul import add_product, aligned_zeros
from ..mean_field import room_to_settle, settle
from ..runtime.jit import jit
from ..runtime.threads import share
from ..softmax import softmax_in_place
from ..transpose import transpose_into
from .network import Network


@jit
def _rows(part: int, n_parts: int, model: Any, batch: Any, how: Any, room: Any, out: Any) -> None:
    """Each document's bound, equation (orsm.5), and its part in the data's statistics."""
    (W, a, b), (bags, lengths, weights), (by_word, (moving, h, nu, g)) = model, batch, room
    (starts, words, counts), (x, mu, seen, latent, bound), M, K = bags, out, how[0], len(a)
    top, bottom = share(len(lengths), part, n_parts)
    own = slice(top, bottom)
    transpose_into(W, by_word[part])
    for i in range(top, bottom):
        entries = slice(starts[i], starts[i + 1])
        add_up_rows(words[entries], counts[entries], by_word[part], x, i)
        add_to(x[i, :K], lengths[i], a)
        stretch = W.dtype.type(1 + M / max(lengths[i], 1))
        for k in range(K):
            mu[i, k] = sigmoid(stretch * x[i, k])
    if M:
        settle(model, by_word[part], x[own], mu[own], how, (moving[own], h[own], nu[own], g[own]))
        distribute(W, a, b, mu[own], nu[own], g[own])
    for i in range(top, bottom):
        total = dot(mu[i], x[i]) + (M * g[i] if M else 0)
        for e in range(starts[i], starts[i + 1]):
            total += counts[e] * b[words[e]]
        for k in range(K + 1):  # b acts as the weights of a unit that is always on
            on = mu[i, k] if k < K else W.dtype.type(1)
            seen[i, k], latent[i, k] = -weights[i] * on, -M * weights[i] * on
            off = W.dtype.type(1) - on
            if 0 < on < 1:
                total -= on * math.log(on) + off * math.log(off)
        bound[i] = total


@jit
def _smooth(W: Array, b: Array, cost: float, d_logits: Array) -> float:
    """Equation (rsm.8) and its gradient, times `cost`."""
    d_logits[:] = 0
    for k in range(len(W) + 1):
        add_to(d_logits, 0.5 if k < len(W) else 1, W[k] if k < len(W) else b)
    total = d_logits.sum()
    loss = len(b) * softmax_in_place(d_logits) - total
    for w in range(len(b)):
        d_logits[w] = cost * (len(b) * d_logits[w] - 1)
    return cost * loss


@jit
def _columns(
    part: int, n_parts: int, adam: Any, data: Any, chains: Any, more: Any, room: Any
) -> None:
    """Each thread takes its words through the statistics, the penalties and the centred update."""
    (W, m, s), (b, m_b, s_b), constants = adam
    (bags, seen, latent, nu), (h, p), (decay, smooth, d_a, mean_word) = data, chains, more
    (G, by_word, sums), K = room, len(W)
    for lot in range(part, len(sums), n_parts):
        left, right = share(len(b), lot, len(sums))
        cut, in_place_of_log_Z = slice(left, right), 0.0
        scatter(bags, seen, left, right, by_word, G[: K + 1])
        add_product(latent.T, nu[:, cut], G[: K + 1, cut])
        for sign in range(-1, 2, 2):  # params . G, before and after the model's statistics join it
            if sign > 0:
                add_product(h.T, p[:, cut], G[: K + 1, cut])
            for k in range(K + 1):
                in_place_of_log_Z += sign * dot(G[k, cut], W[k, cut] if k < K else b[cut])
        sums[lot, K] = in_place_of_log_Z

        d_b, shift, typical = G[K, cut], G[K + 1, cut], mean_word[cut]
        add_to(d_b, 1, smooth[cut])
        shift[:] = 0
        for k in range(K):
            g, w, half = G[k, cut], W[k, cut], W.dtype.type(0.5)
            own_smooth, own_d_a = smooth[cut], d_a[k]
            for j in range(len(g)):
                g[j] += decay * w[j] + half * (own_smooth[j] - d_b[j]) - own_d_a * typical[j]
            # a and b move against W, so that the centred biases stay as they were.
            add_to(shift, half, w)
            before = dot(w, typical)
            adam_row(w, m[k, cut], s[k, cut], g, constants[0])
            add_to(shift, -half, w)
            sums[lot, k] = before - dot(w, typical)
        adam_row(b[cut], m_b[cut], s_b[cut], d_b, constants[1])
        add_to(b[cut], 1, shift)


class Step(Network):
    def __init__(self, params: Params, counts: Sparse, trainer: Any) -> None:
        super().__init__(params, trainer, counts.shape[0] + 1)
        (K, V), B, dtype = params["W"].shape, self.n_rows, self.dtype
        self._work, (by_word, rows) = B * K * V, room_to_settle(B, params["W"], spare=1)
        self.settling, P = (aligned_zeros(by_word.shape, dtype), rows), by_word.shape[2]
        x, mu, seen, latent = (aligned_zeros((B, width), dtype) for width in (P, K, P, K + 1))
        self.out, self.smooth = (x, mu, seen, latent, np.zeros(B)), np.zeros(V, dtype)
        self.G, self.sums = aligned_zeros((K + 2, V), dtype), np.zeros((len(self.room), K + 1))

    def step(self, counts: Sparse, moment: Any, trainer: Any) -> float:
        params, options, dtype = self.params, trainer.options, self.dtype
        model = W, a, b = params["W"], params["a"], params["b"]
        M = 0 if moment.progress < trainer.pretrain_fraction else trainer.M
        v, lengths, weights = batch = trainer.batch(counts)
        h, p, _, chain_weights = trainer.sample_model(params, batch, moment, M)

        B, K, bags = len(lengths), len(a), (v.indptr, v.indices, v.data)
        how = float(M), int(options.get("mean_field_steps", 0)), 0.01
        self.in_parts(_rows, model, (bags, lengths, weights), how, self.settling, self.out)

        (*_, seen, latent, bound), (by_word, (_, _, nu, _)) = self.out, self.settling
        chains = chain_weights[:, None] * np.column_stack([h, np.ones(len(h), dtype)])
        model_a = chains[:, :K].sum(axis=0)
        d_a = model_a + np.einsum("b,bk->k", lengths + M, seen[:B, :K])
        cost = float(options["smoothing"] * (weights * lengths).sum() / trainer.n_words)
        loss = _smooth(W, b, cost, self.smooth) + (a * model_a).sum() - (weights * bound[:B]).sum()

        constants = self.constants("Wba", trainer.descent.rate_at(moment))
        W_b, (m_a, s_a) = (
            ((params[n], *self.optimiser.moments(n, params[n])) for n in "Wb"),
            self.optimiser.moments("a", a),
        )
        data = bags, seen, latent[: B if M else 0], nu[: B if M else 0]
        decay = dtype.type(options["weight_decay"] / trainer.n_documents)
        more, room = (
            (decay, self.smooth, d_a, trainer.descent.mean_word),
            (self.G, by_word[0], self.sums),
        )
        self.in_parts(_columns, (*W_b, constants), data, (chains, p), more, room)
        adam_row(a, m_a, s_a, d_a, constants[2])
        sums = self.sums.sum(axis=0)
        a += sums[:K]
        return float(loss + sums[K])
