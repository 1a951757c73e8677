"""Twin of `sampling.gibbs.posterior_sweeps`."""

import math

import numpy as np

from ..arrays import Array
from .conditionals import checked, word_distribution
from .elementary import dot
from .gibbs import _exp_both_ways
from .matmul import scratch
from .runtime.jit import jit
from .runtime.threads import in_parts
from .words import WORTH_A_THREAD


@jit
def _sweeps_given_words(
    part: int,
    n_parts: int,
    a: Array,
    factors: Array,
    from_words: Array,
    latent: Array,
    uniforms: Array,
    h: Array,
    p: Array,
    start: Array,
    history: Array,
) -> None:
    for c in range(part, len(h), n_parts):
        own, g = p[c], start[c]
        for sweep in range(len(latent)):
            for k in range(len(a)):
                is_on = h[c, k] > 0
                sign, factor = -1.0 if is_on else 1.0, factors[np.intp(is_on), k]
                s = dot(own, factor)
                change = sign * a[k] + math.log(s)
                log_odds = sign * from_words[c, k] + latent[sweep] * change
                if uniforms[sweep, c, k] * (1 + math.exp(-log_odds)) < 1:
                    h[c, k] = not is_on
                    g += change
                    shrink = own.dtype.type(1) / s
                    for w in range(len(own)):
                        own[w] *= factor[w] * shrink
            history[sweep, c] = g


def posterior_sweeps(
    W: Array, a: Array, b: Array, from_words: Array, h: Array, latent: Array, uniforms: Array
) -> tuple[Array, Array, Array]:
    W, a, b, h = checked(W, a, b, h.copy())
    if from_words.shape != h.shape or latent.ndim != 1 or uniforms.shape != (len(latent), *h.shape):
        raise ValueError("each unit needs an input from the words, and a uniform for each sweep")
    factors = scratch("factors", (2, *W.shape), W.dtype)
    _exp_both_ways(W.ravel(), factors[0].ravel(), factors[1].ravel())
    (p, g), history = word_distribution(W, a, b, h), np.empty(uniforms.shape[:2])
    from_words, latent = (np.ascontiguousarray(x, np.float64) for x in (from_words, latent))
    arrays = a, factors, from_words, latent, uniforms, h, p, g, history
    in_parts(_sweeps_given_words, *arrays, worthwhile=p.size * len(latent) >= WORTH_A_THREAD)
    return h, p, history
