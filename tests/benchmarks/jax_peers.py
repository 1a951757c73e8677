"""Both NVDMs in JAX, with the whole step jitted and its arrays donated. Each returns an epoch.

JAX gets dense counts and their logs ready made, off the clock.
"""

from functools import partial

import jax
import numpy as np
from jax import numpy as jnp
from jax.nn import log_softmax, relu


def layers(*widths):
    rng = np.random.default_rng(0)
    return [(rng.normal(0, (2 / (i + o)) ** 0.5, (i, o)), np.zeros(o)) for i, o in widths]


def mlp(stack, x):
    for W, b in stack[:-1]:
        x = relu(x @ W + b)
    return jnp.split(x @ stack[-1][0] + stack[-1][1], 2, axis=1)


def minus_elbo(decoder, mu, log_sigma, v, eps):
    sigma = jnp.exp(log_sigma)
    log_lik = (v * log_softmax((mu + sigma * eps) @ decoder[0] + decoder[1])).sum(1)
    kl = ((sigma**2 + mu**2 - 1) / 2 - log_sigma).sum(1)
    return ((kl - log_lik) / (v.sum(1) + 10)).mean()


def epoch(model, loss, params, *data):
    """AdamW on loss(params, eps, *a batch of each array of data)."""
    B, K, rate, decay = model.batch_size, model.n_components, model.options["learning_rate"], 0.01
    params, data = jax.tree.map(lambda x: jnp.asarray(x, "float32"), (params, data))
    state = params, *(jax.tree.map(jnp.zeros_like, params) for _ in range(2)), jnp.zeros(())
    rng = np.random.default_rng(0)

    @partial(jax.jit, donate_argnums=0)
    def step(state, data, rows, eps):
        (params, mean, square, t), each = state, jax.tree.map
        grads, t = jax.grad(loss)(params, eps, *(x[rows] for x in data)), t + 1
        mean = each(lambda m, g: 0.9 * m + 0.1 * g, mean, grads)
        square = each(lambda s, g: 0.999 * s + 0.001 * g * g, square, grads)
        size, keep = rate * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t), 1 - rate * decay
        params = each(lambda w, m, s: keep * w - size * m / (s**0.5 + 1e-8), params, mean, square)
        return params, mean, square, t

    def run():
        nonlocal state
        order = rng.permutation(len(data[0]))
        for rows in order[: len(order) // B * B].reshape(-1, B):
            state = step(state, data, rows, rng.standard_normal((B, K), np.float32))
        assert np.isfinite(jax.tree.leaves(state)[0]).all()  # which also waits for the last step

    return run


def nvdm(model, counts):
    def loss(params, eps, v, x):
        return minus_elbo(params[-1], *mlp(params[:-1], x), v, eps)

    V, K, dense = counts.shape[1], model.n_components, counts.astype(np.float32).toarray()
    params = layers((V, 500), (500, 500), (500, 2 * K), (K, V))
    return epoch(model, loss, params, dense, np.log1p(dense))


def tied_nvdm(model, counts):
    V, K, dense = counts.shape[1], model.n_components, counts.astype(np.float32).toarray()
    unigram = dense.sum(0) / dense.sum()

    def loss(params, eps, v):
        (*network, decoder), c, k = params
        R, D = jax.lax.stop_gradient(decoder[0]), v.sum(1, keepdims=True)
        t, precision = v @ R.T - D * (R @ unigram), 1 + D * jnp.exp(c)
        m, s = mlp(network, jnp.hstack([8 * t / (D + 10), jnp.log1p(D) - 4, 20 / (D + 10)]))
        q = m + (1 + k) * t / precision, s - jnp.log(precision) / 2
        return minus_elbo(decoder, *q, v, eps) - 1e-6 * log_softmax(decoder[1]).sum()

    stack = layers((K + 2, *model.hidden), (*model.hidden, 2 * K), (K, V))
    return epoch(model, loss, (stack, np.full(K, -3.0), np.zeros(K)), dense)
