"""Every exercise, in the order of the course."""

from ..exercise import Exercise
from . import attention, backprop, over_rsm, rsm
from .composed import composed_exercises
from .hunts import hunts


def catalogue(seed: int = 0) -> list[Exercise]:
    """The seed picks each hunt's mistake and puts the composed ops together. Names never change."""
    tracks = backprop.TRACK, attention.TRACK, rsm.TRACK, over_rsm.TRACK
    return [
        *(e for track in tracks for e in track.exercises),
        *hunts(seed),
        *composed_exercises(seed),
    ]
