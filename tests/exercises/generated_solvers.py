"""Right answers to the generated tasks, for any seed, worked out from the text of the stub alone.

The judges list states. These use the closed forms instead, so each checks the other.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit, logsumexp, softmax

STEP = 1e-30  # every step on the menus is analytic, so f(x + ih) = f(x) + ih f'(x) to rounding


def loaded(text):
    namespace = {"__name__": "answer"}
    exec(text, namespace)
    return namespace


def solve(stub):
    """The function that a student with this stub should write."""
    function = re.findall(r"^def (\w+)", stub, flags=re.M)[-1]
    if function == "backward":
        return _backward(loaded(stub)["forward"], re.search(r"def forward\((.*)\)", stub)[1])
    return getattr(Model(stub), function)


def answer_file(exercise):
    """A file to hand in. It carries the stub that it was solved from."""
    return f"from generated_solvers import solve\n{exercise.function} = solve({exercise.stub!r})\n"


def _backward(forward, parameters):
    wanted, fixed = (part.split(", ") for part in parameters.split(", *, "))

    def backward(d_out, cache):
        given = {name: getattr(cache, name) for name in fixed}
        given |= {name: getattr(cache, name).astype(complex) for name in wanted}
        grads = {name: np.zeros(given[name].shape) for name in wanted}
        for name in wanted:
            for index in np.ndindex(grads[name].shape):
                given[name][index] += 1j * STEP
                out = forward(**given)[0]
                pairs = zip(out, d_out) if isinstance(out, tuple) else [(out, d_out)]
                grads[name][index] = sum((y.imag * d_y).sum() for y, d_y in pairs) / STEP
                given[name][index] -= 1j * STEP
        return grads

    return backward


class Term(NamedTuple):
    """factor * (h**power @ table @ words). With no power or no words, that side is absent.

    A term of kind "square" is factor * (table @ h) ** 2, and a "ring" is factor * h @ roll(h).
    """

    factor: str
    table: str
    power: int = 0
    words: str = ""
    kind: str = "linear"


def _term(line):
    line = line.strip().removeprefix("+ ")
    if found := re.fullmatch(r"(\S+) \* (\S+) @ v", line):
        return Term(found[1], found[2], 0, "v")
    forms = {
        r"h(\*\*2)? @ (\S+) @ ([vu])": lambda square, x, words: (x, 2 if square else 1, words),
        r"(\S+) @ ([vu])": lambda x, words: (x, 0, words),
        r"(\S+) @ h(\*\*2)?": lambda x, square: (x, 2 if square else 1),
        r"h\.sum\(\) \* \(b @ ([vu])\)": lambda words: ("np.outer(1 + 0 * a, b)", 1, words),
        r"\(a @ h\) \* \(b @ ([vu])\)": lambda words: ("np.outer(a, b)", 1, words),
        r"\(a @ h\) \*\* 2": lambda: ("a", 0, "", "square"),
        r"h\.sum\(\) \*\* 2": lambda: ("1 + 0 * a", 0, "", "square"),
        r"h @ np\.roll\(h, (\d)\)": lambda reach: (reach, 0, "", "ring"),
    }
    for form, read in forms.items():
        if found := re.fullmatch(rf"([^@]*) \* \({form}\)", line):
            return Term(found[1].replace("len(h)", "len(a)"), *read(*found.groups()[1:]))
    raise ValueError(f"no rule for the term {line}")


class Model:
    def __init__(self, stub):
        given = loaded(stub)
        self.levels = np.array(given.get("LEVELS") or (given["OFF"], given["ON"]), float)
        lines = re.search(r"return -\(\n(.*?)\n    \)", stub, flags=re.S)[1].splitlines()
        self.terms = [_term(line) for line in lines]

    def _read(self, names, kind="linear"):
        """Each term of this kind, with its factor and its table as numbers."""
        return [
            (term, eval(term.factor, {"np": np}, names), eval(term.table, {"np": np}, names))
            for term in self.terms
            if term.kind == kind
        ]

    def _by_level(self, names, counts):
        """What each unit adds to -E at each level, (..., K, levels), and the terms with no h."""
        table, rest = 0, 0
        for term, factor, x in self._read(names):
            x = factor * (counts[term.words] @ x.T if term.words else x)
            if term.power:
                table = table + x[..., None] * self.levels**term.power
            else:
                rest = rest + x
        return table, rest

    def _by_word(self, names, powers, words):
        """What one word adds to -E, (..., V), and the terms with no words in them."""
        logits, rest = 0, 0
        for term, factor, x in self._read(names):
            x = factor * (powers[term.power] @ x if term.power else x)
            if term.words == words:
                logits = logits + x
            elif not term.words:
                rest = rest + x
        return logits, rest

    def conditionals(self, W, a, b, v, h):
        names = dict(W=W, a=a, b=b, D=v.sum())
        table, _ = self._by_level(names, {"v": v})
        return softmax(table, axis=1), softmax(self._by_word(names, {1: h, 2: h**2}, "v")[0])

    def summed_out(self, W, a, b, v, h):
        names = dict(W=W, a=a, b=b, D=v.sum())
        table, no_units = self._by_level(names, {"v": v})
        logits, no_words = self._by_word(names, {1: h, 2: h**2}, "v")
        return -no_units - logsumexp(table, axis=1).sum(), no_words + v.sum() * logsumexp(logits)

    def sweep(self, W, a, b, h, D, rng):
        names, (off, on) = dict(W=W, a=a, b=b, D=D), self.levels
        p_words = softmax(self._by_word(names, {1: h}, "v")[0], axis=1)
        words = (rng.random((D, len(h), 1)) > p_words.cumsum(axis=1)[:, :-1]).sum(axis=2)
        v = np.eye(len(b))[words].sum(axis=0)
        table, _ = self._by_level(names, {"v": v})
        J = sum(c * np.outer(x, x) for _, c, x in self._read(names, "square"))
        J += sum(c * np.roll(np.eye(len(a)), n, 0) for _, c, n in self._read(names, "ring"))
        p_on = np.zeros(h.shape)
        for k in range(len(a)):
            h[:, k] = 0
            pairs = (on - off) * h @ (J + J.T)[k] + (on**2 - off**2) * J[k, k]
            p_on[:, k] = expit(table[:, k, 1] - table[:, k, 0] + pairs)
            h[:, k] = np.where(rng.binomial(1, p_on[:, k]), on, off)
        return v, h, p_words, p_on

    def _under_q(self, W, U, a, b, v, M, mu, nu):
        q = np.stack([1 - mu, mu], axis=1)
        powers = {n: q @ self.levels**n for n in (1, 2)}
        return dict(W=W, U=U, a=a, b=b, v=v, D=v.sum(), M=M), q, powers, {"v": v, "u": M * nu}

    def mean_field(self, *args):
        names, _, powers, counts = self._under_q(*args)
        table, _ = self._by_level(names, counts)
        return softmax(table, axis=1)[:, 1], softmax(self._by_word(names, powers, "u")[0])

    def bound(self, *args):
        (names, q, powers, counts), (*_, M, _, nu) = self._under_q(*args), args
        table, rest = self._by_level(names, counts)
        for _, factor, x in self._read(names, "square"):
            rest += factor * ((x @ powers[1]) ** 2 + x**2 @ (powers[2] - powers[1] ** 2))
        return (q * table).sum() + rest + entr(q).sum() + M * entr(nu).sum()

    def bound_gradients(self, *args):
        names, _, powers, counts = self._under_q(*args)
        grads = {name: np.zeros(names[name].shape) for name in "WUab"}
        for name in grads:
            # Moving every entry at once gives each table's slope, entry by entry.
            moved = names | {name: names[name] + 1j * STEP}
            for term, factor, x in self._read(moved):
                if np.iscomplexobj(x):
                    means = np.multiply.outer(powers.get(term.power, 1), counts.get(term.words, 1))
                    slope = factor * means * x.imag / STEP
                    if slope.ndim > grads[name].ndim:
                        slope = slope.sum(axis=1 if name == "a" else 0)
                    grads[name] += slope
            for _, factor, x in self._read(moved, "square"):
                d_x = (x.real @ powers[1]) * powers[1] + x.real * (powers[2] - powers[1] ** 2)
                if name == "a":
                    grads[name] += 2 * factor * d_x * x.imag / STEP
        return grads
