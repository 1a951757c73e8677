"""Optimisers, schedules, batching, back ends, and the loop that every model is trained by."""

from ..moved import forward
from .backends import BACKENDS, Backend, load_backend
from .batching import bucketed_batches, chunks, hold_out, shuffled_batches
from .loop import Diverged, Moment, Place, Record, Task, Trainer, train
from .optimisers import SCHEDULES, SGD, Adam, Descent, Optimiser, clip_gradients

forward(__name__)
