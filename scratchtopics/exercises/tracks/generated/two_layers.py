"""Week 3: the conditionals of a student's own energy, and each of its layers summed out."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from ...exercise import Exercise
from .drawing import TRACK, Draw, defined_in
from .energies import LEVELS, RULE, stub, two_layer_terms
from .judging import listing_judge
from .listing import Case

_MODEL = """\
This model was put together for you alone. It is a relative of chapter 6's Replicated Softmax. A
document is a sequence of D words from a vocabulary of V, and v counts them. There are K hidden
units h, and each takes one of the values in LEVELS. The length D is given, and never changes.
One sequence and one h together have a probability proportional to exp(-energy(W, a, b, v, h)).

W: (K, V)   a, h: (K,)   b, v: (V,)   There is one document, and no batch."""

_CONDITIONALS = f"""{_MODEL}

Return (p_units, p_words):

p_units: (K, len(LEVELS))   p_units[k, j] is the probability that h[k] = LEVELS[j], given v
p_words: (V,)               p_words[w] is the probability that any one position holds word w,
                            given h, in a document of D = v.sum() words

{RULE}"""

_SUMMED_OUT = f"""{_MODEL}

Return two numbers, (F, G):

F   the free energy of v: minus the log of the sum of exp(-E) over every state of the units
G   the log of the sum of exp(-E), at the given h, over all V ** D sequences of D = v.sum() words

Either leads to the partition function. For Replicated Softmax, F is (rsm.4), and G is chapter 7's
D g(h).

{RULE}"""


def conditionals(draw: Draw) -> Exercise:
    title, signature = "Your own conditionals", "conditionals(W, a, b, v, h)"
    levels = draw.one(LEVELS)
    text = stub(title, _CONDITIONALS, levels, two_layer_terms(draw), signature)
    energy = defined_in(text, "energy")

    def listed(case: Case) -> dict[str, Any]:
        *params, v, h = case.arrays(*"Wabvh")
        E, D, units = partial(energy, *params), int(v.sum()), np.arange(len(h))
        moved = [[-E(v, np.where(units == k, x, h)) for x in levels] for k in case.firsts("K")]
        each_word = np.array([-E(run, h) / D for run in case.runs(D)])
        return {
            "p_units": case.spread(softmax(moved, axis=1), "K"),
            "p_words": softmax(case.spread(each_word, "V")),
        }

    advice = {
        "p_units": "Two entries of row k have the ratio that exp(-E) has when only h[k] changes.",
        "p_words": "Two entries have the ratio that exp(-E) has when one word replaces another.",
    }
    hints = (
        "A conditional is exp(-E) with everything else held still, divided by its sum. A term "
        "that does not hold the thing that varies cancels.",
        "Write -E as a sum over k of terms that each hold one h[k]. Then write it again as a "
        "constant plus y . v. D is fixed, so any function of D is just a factor.",
        "For the units, make a (K, len(LEVELS)) table of what unit k adds to -E at each level. "
        "For the words, each position adds y[w]. A term with both h and v belongs in both.",
    )
    judge = listing_judge(signature, levels, listed, advice, most_words=20_000)
    name = "generated_conditionals"
    return Exercise(name, TRACK, title, "conditionals", text, hints, judge, tries=2, week=3)


def summed_out(draw: Draw) -> Exercise:
    title, signature = "Your own model, with a layer summed out", "summed_out(W, a, b, v, h)"
    levels = draw.one(LEVELS)
    text = stub(title, _SUMMED_OUT, levels, two_layer_terms(draw), signature)
    energy = defined_in(text, "energy")

    def listed(case: Case) -> dict[str, Any]:
        *params, v, h = case.arrays(*"Wabvh")
        E = partial(energy, *params)
        return {
            "F": -logsumexp([ways - E(v, state) for state, ways in zip(*case.unit_states())]),
            "G": logsumexp([ways - E(doc, h) for doc, ways in zip(*case.documents(int(v.sum())))]),
        }

    advice = {
        "F": "Does each unit's sum run over all of LEVELS? Are the terms with no h still there?",
        "G": "Does each of the D positions have its sum? Are the terms with no v still there?",
    }
    hints = (
        "A sum of products over every combination is a product of sums. Chapter 6 uses that for "
        "the units, and chapter 7 for the positions.",
        "For F, split -E into terms with no h, and one group of terms for each unit. A softplus "
        "is the log of a sum over the levels 0 and 1, and your levels are different.",
        "For G, write -E as c + y . v, where c and y may hold h and D. Each position adds one "
        "entry of y, whatever the others hold. c is added once, and not once for each position.",
    )
    judge = listing_judge(signature, levels, listed, advice)
    name = "generated_summed_out"
    return Exercise(name, TRACK, title, "summed_out", text, hints, judge, tries=2, week=3)
