"""Tasks that a seed makes afresh for each student, and that have no published answer."""

from ...exercise import Exercise

TRACK = "generated"


def generated_exercises(seed: int) -> list[Exercise]:
    return []
