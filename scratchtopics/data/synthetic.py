"""Two answer-selection tasks, generated from templates. They say nothing of real language.

`synthetic_questions` is easy enough for an LSTM alone:

    question   what colour is the hat ?
    right      blue dress , red cap , green shirt
    wrong      white scarf , black jacket , red sweater

No candidate shares a word with its question, so counting words can't tell them apart. A model must
learn that "hat" asks about "cap", and look for that fact wherever it is in the list.

`look_up_questions` has more things and longer lists, so a small model has to attend:

    question   where is the dog ?
    right      pain lune chien porte
    wrong      mer livre arbre pomme lait
"""

import numpy as np

from ..errors import InputError
from .pairs import Pairs
from .sentences import sentence_words

ASKED_AS = {  # an answer's word for a thing, and a question's
    "cap": "hat",
    "jacket": "coat",
    "dress": "gown",
    "shirt": "blouse",
    "sweater": "jumper",
    "scarf": "shawl",
}
COLOURS = ("red", "blue", "green", "yellow", "black", "white")
N_QUESTIONS = (1700, 150, 300)  # training, development, test


def synthetic_questions(random_state: int | None = 0) -> tuple[Pairs, Pairs, Pairs]:
    """Synthetic (train, dev, test) pairs that need no download and no word vectors.

    Each question has 3 or 4 candidates, of which one is right. Word overlap scores chance.
    """
    rng = np.random.default_rng(random_state)
    train, dev, test = (_generate(n_questions, rng) for n_questions in N_QUESTIONS)
    return train, dev, test


def _generate(n_questions: int, rng: np.random.Generator) -> Pairs:
    rows = []
    for group in range(n_questions):
        asked, *others = rng.permutation(list(ASKED_AS)).tolist()
        question = f"what colour is the {ASKED_AS[asked]} ?"
        for is_right in rng.permutation(int(rng.integers(3, 5))) == 0:
            things = rng.permutation(others)[: rng.integers(3, 5)].tolist()
            if is_right:
                things[rng.integers(len(things))] = asked
            answer = " , ".join(f"{rng.choice(COLOURS)} {thing}" for thing in things)
            rows.append((question, answer, is_right, group))
    return Pairs(*zip(*rows))


LISTED_AS = {  # a question's word for a thing, and a list's
    "apple": "pomme", "bed": "lit", "bird": "oiseau", "boat": "bateau",
    "book": "livre", "bread": "pain", "bridge": "pont", "butter": "beurre",
    "car": "voiture", "cheese": "fromage", "cloud": "nuage", "cow": "vache",
    "dog": "chien", "door": "porte", "duck": "canard", "egg": "oeuf",
    "fire": "feu", "fish": "poisson", "flower": "fleur", "garden": "jardin",
    "hat": "chapeau", "horse": "cheval", "house": "maison", "king": "roi",
    "knife": "couteau", "leaf": "feuille", "milk": "lait", "moon": "lune",
    "mouse": "souris", "rabbit": "lapin", "rain": "pluie", "salt": "sel",
    "sea": "mer", "sheep": "mouton", "snow": "neige", "stone": "pierre",
    "sun": "soleil", "tree": "arbre", "water": "eau", "wolf": "loup",
}  # fmt: skip
N_LOOK_UPS = (4000, 300, 500)  # training, development, test


def look_up_questions(random_state: int | None = 0) -> tuple[Pairs, Pairs, Pairs]:
    """Synthetic (train, dev, test) pairs on which to see whether attention works.

    A question names one of 40 things in English. Each of its four candidates lists 3 to 12 things
    in French, and only the right one has that thing. `asked_word` says which word it is.
    """
    rng = np.random.default_rng(random_state)
    train, dev, test = (_generate_look_ups(n_questions, rng) for n_questions in N_LOOK_UPS)
    return train, dev, test


def asked_word(question: str) -> str:
    """The word that answers one of `look_up_questions`. Its right answer has it once.

    >>> asked_word("where is the dog ?")
    'chien'
    """
    named = [word for word in sentence_words(question) if word in LISTED_AS]
    if len(named) != 1:
        raise InputError(f"{question!r} must name one of the look-up task's things, such as 'dog'")
    return LISTED_AS[named[0]]


def _generate_look_ups(n_questions: int, rng: np.random.Generator) -> Pairs:
    rows = []
    for group in range(n_questions):
        asked = list(LISTED_AS)[rng.integers(len(LISTED_AS))]
        others = [listed for thing, listed in LISTED_AS.items() if thing != asked]
        for is_right in rng.permutation(4) == 0:
            things = [others[i] for i in rng.permutation(len(others))[: rng.integers(3, 13)]]
            if is_right:
                things[rng.integers(len(things))] = LISTED_AS[asked]
            rows.append((f"where is the {asked} ?", " ".join(things), is_right, group))
    return Pairs(*zip(*rows))
