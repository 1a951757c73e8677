"""Functions and layers in other people's styles, checked with no adapter."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import scratchtopics as st
from scratchtopics.gradcheck.state import get, put

RNG = np.random.default_rng(0)
X, W, B = (RNG.normal(size=shape) for shape in [(5, 3), (3, 4), 4])
LABELS = np.array([0, 2, 1, 1, 0])


def found(report):
    return [(mistake.argument, mistake.kind) for mistake in report.mistakes]


@pytest.mark.parametrize("key", ["dW", "d_W", "grad_W", "W_grad", "dw", "dLdW"])
def test_keys_may_be_named_as_gradients(key):
    assert st.check_gradients(lambda W: (W**2, W), lambda d, W: {key: 2 * d * W}, W).ok
    assert st.check_loss(lambda p: ((p["W"] ** 2).sum(), {key: 2 * p["W"]}), {"W": W}).ok


def test_keys_that_fit_nothing_are_listed():
    (mistake,) = st.check_gradients(lambda W: (W, 0), lambda d, _: {"slope": d}, W).mistakes
    assert "'slope'" in mistake.message and "'dW'" in mistake.message


@pytest.mark.parametrize(
    "form", [lambda g: g, lambda g: (g,), lambda g: (None, g, None, None), lambda g: {"dx": g}]
)
def test_labels_and_settings_are_constants(form):
    def forward(y, x, mode, config):
        config["calls"] = 1
        return config["k"] * x[np.arange(5), y], y

    config = {"k": 2.0}
    for k, expected in [(2, []), (-2, [("x", "sign")])]:

        def backward(d, y, k=k):
            return form(k * d[:, None] * np.eye(3)[y])

        assert found(st.check_gradients(forward, backward, LABELS, X, "a", config)) == expected
    assert config == {"k": 2.0}


def test_integers_with_a_gradient_are_checked_and_a_short_tuple_is_not_excused():
    def backward(d, cache):
        return d @ cache[1].T, cache[0].T @ d

    for args in [(X, W, B), (X.astype(int), W, B), [a.astype(int) for a in (X, W, B)]]:
        report = st.check_gradients(lambda x, W, b: (x @ W + b, (x, W)), backward, *args)
        assert found(report) == [("b", "missing")] and list(report.errors) == ["x", "W", "b"]


def test_a_loss_of_a_vector_or_a_list():
    assert st.check_loss(lambda v, k: (k * v @ v, 2 * k * v), B, args=(3,)).ok
    report = st.check_loss(lambda p: ((p[0] @ p[1]).sum(), [0 * p[0] + p[1], -p[0].sum(0)]), [W, B])
    assert found(report) == [("params[1]", "sign")]


def test_a_reused_buffer_keeps_its_diagnosis():
    buffer = np.empty(X.shape)

    def backward(d, p):
        return np.multiply(d, p * (1 - p), out=buffer)

    report = st.check_gradients(lambda x: (st.ops.softmax_forward(x)[0],) * 2, backward, X)
    assert found(report) == [("x", "diagonal-only")]


class Dense:
    """Keeps its weights and accumulates their gradient wherever it is told to."""

    def __init__(self, at=("W",), grad_at=("dW",), stale=None, sign=1):
        self.at, self.grad_at, self.sign = ".".join(at), ".".join(grad_at), sign
        self.params, self.grads, self.p = {}, {}, SimpleNamespace()
        self.x, self.running_mean = X.copy(), np.zeros(3)
        put(self, at, W.astype(np.float32))
        put(self, grad_at, stale)

    def forward(self, x):
        self.x, self.running_mean = x, 0.9 * self.running_mean + 0.1 * x.mean(axis=0)
        return x @ get(self, self.at.split("."))

    def backward(self, d):
        old = get(self, self.grad_at.split("."))
        put(self, self.grad_at.split("."), self.sign * self.x.T @ d + (0 if old is None else old))
        return d @ get(self, self.at.split(".")).T


@pytest.mark.parametrize("stale", [None, np.ones((3, 4), np.float32)])
@pytest.mark.parametrize(
    "places",
    [
        *(f"W {g}" for g in ["dW", "grad_W", "W_grad", "gradW", "d_W", "grads.W", "grads.dW"]),
        *["weights dweights", "weights weights_gradient", "weights dW"],
        *["params.W grads.W", "p.data p.grad", "p.value p.grad"],
    ],
)
def test_gradients_are_found_under_the_usual_names(places, stale):
    at, grad_at = (tuple(place.split(".")) for place in places.split())
    layer = Dense(at, grad_at, stale)
    before = pickle.dumps(layer)
    report = st.check_layer(layer, X)
    assert report.ok and len(report.errors) == 2 and pickle.dumps(layer) == before
    assert [m.kind for m in st.check_layer(Dense(at, grad_at, stale, -1), X).mistakes] == ["sign"]


def test_a_gradient_under_another_name_is_missing_until_it_is_named():
    layer = Dense(grad_at=("d_matrix",))
    (mistake,) = st.check_layer(layer, X).mistakes
    assert mistake.kind == "missing" and "d_matrix" in mistake.message
    assert st.check_layer(layer, X, gradients={"W": "d_matrix"}).ok
    assert list(st.check_layer(layer, X, gradients={"W": None}).errors) == ["x"]
    with pytest.raises(ValueError, match="the layer holds"):
        st.check_layer(layer, X, gradients={"W": "nowhere"})


class Stored:
    def __init__(self, sign):
        self.sign, self.weights, self.biases = sign, W.copy(), B.copy()

    def forward(self, inputs):
        self.inputs, self.output = inputs, inputs @ self.weights + self.biases

    def backward(self, dvalues):
        self.dweights, self.dbiases = self.inputs.T @ dvalues, self.sign * dvalues.sum(0)
        self.dinputs = dvalues @ self.weights.T


class Updating(Stored):
    def backward(self, input, grad_output, learning_rate):
        d_x = grad_output @ self.weights.T
        self.weights -= learning_rate * input.T @ grad_output
        self.biases -= learning_rate * self.sign * grad_output.sum(0)
        return d_x


class Cached(Stored):
    def forward(self, x):
        return x @ self.weights + self.biases, x

    def backward(self, dout, cache):
        return dout @ self.weights.T, cache.T @ dout, self.sign * dout.sum(0)


class Embedding:
    def __init__(self, sign):
        self.sign, self.params, self.grads = sign, [W.copy()], [np.ones(W.shape)]

    def forward(self, ids):
        self.ids = ids
        return self.params[0][ids]

    def backward(self, d):
        np.add.at(self.grads[0], self.ids, self.sign * d)


class Lazy(Dense):
    def __init__(self, sign):
        self.sign, self.at, self.grad_at, self.W = sign, "W", "dW", None

    def forward(self, x):
        self.x, self.W = x, W.copy() if self.W is None else self.W
        return x @ self.W


class Dropout:
    def __init__(self, sign):
        self.sign = sign

    def forward(self, x):
        self.mask = np.random.rand(*x.shape) < 0.5
        return x * self.mask

    def backward(self, d):
        return self.sign * d * self.mask


class Loss(Dropout):
    def forward(self, x, t):
        self.miss = x - (np.eye(3)[t] if t.ndim == 1 else t)
        return (self.miss**2).sum() / 2

    def backward(self):
        return self.sign * self.miss


class Logging:
    """Has been used, so it holds another batch; and `k` and `d_k` are settings."""

    def __init__(self, sign):
        self.sign, self.k, self.d_k, self.batches = sign, 2, 4, [X**2]
        self.parameters, self.gradients = {"W": W.copy()}, {"W": np.ones(W.shape)}

    def forward(self, X, retain=True):
        self.batches.append(X)
        return X @ self.parameters["W"] * self.k

    def backward(self, dLdy, retain=True):
        self.gradients["W"] += self.sign * self.k * self.batches[0].T @ dLdy
        return self.k * dLdy @ self.parameters["W"].T


class LossWithDefault(Loss):
    def backward(self, dout=1):
        return self.sign * self.miss


class Network:
    def __init__(self, sign):
        self.layers = [Dense(sign=sign), Dropout(1)]

    def forward(self, x):
        return self.layers[1].forward(self.layers[0].forward(x))

    def backward(self, d):
        return self.layers[0].backward(self.layers[1].backward(d))


@pytest.mark.parametrize(
    ("layer", "args", "checked"),
    [
        (Stored, [X], "inputs weights biases"),
        (Updating, [X], "inputs weights biases"),
        (Cached, [X], "x weights biases"),
        (Embedding, [LABELS], "params[0]"),
        (Lazy, [X], "x W"),
        (Dropout, [X], "x"),
        (Loss, [X, LABELS], "x"),
        (Loss, [X, X**2], "x"),
        (LossWithDefault, [X, LABELS], "x"),
        (Logging, [X], "X W"),
        (Network, [X], "x layers[0].W"),
    ],
)
def test_each_way_of_calling_a_layer(layer, args, checked):
    report = st.check_layer(layer(1), *args)
    assert not found(report) and list(report.errors) == checked.split()
    assert found(st.check_layer(layer(-1), *args)) == [(checked.split()[-1], "sign")]
