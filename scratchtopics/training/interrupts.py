"""Ctrl-C in the middle of a step would leave half the parameters updated, so it has to wait."""

from ..interrupts import deferred_interrupt as deferred_interrupt
