"""Marking a class: each submission runs in a process of its own, under limits."""

from ...moved import forward

forward(__name__, was="marking")
