"""How much longer two trainings at once take than one, with default settings. Run nothing else.

python tests/benchmarks/crowding.py [CASE...]        cases of speed.py

Each training has a process of its own, and compiles before the clock starts.
"""

import multiprocessing
import sys
import time
from dataclasses import replace
from statistics import median

from speed import CASES, ratio

from scratchtopics.reproduce.markdown import table

ROUNDS = 3
EPOCHS = {"nvdm": 8, "nasm": 3, "rsm": 12, "over-rsm": 8, "lda": 40}


def serve(pipe, case):
    model, load, *_ = CASES[case]
    model, data = replace(model, epochs=1, verbose=False), load()
    model.fit(data).set_params(epochs=EPOCHS[case])
    pipe.send(None)
    while pipe.recv():
        started = time.perf_counter()
        model.fit(data)
        pipe.send(time.perf_counter() - started)


def slowest(pipes):
    for pipe in pipes:
        pipe.send(True)
    return max([pipe.recv() for pipe in pipes])


def line(case):
    spawn, pipes = multiprocessing.get_context("spawn"), []
    for _ in range(2):
        ours, theirs = spawn.Pipe()
        spawn.Process(target=serve, args=(theirs, case), daemon=True).start()
        ours.recv()
        pipes.append(ours)
    alone, together = zip(*((slowest(pipes[:1]), slowest(pipes)) for _ in range(ROUNDS)))
    for pipe in pipes:
        pipe.send(False)
    for process in multiprocessing.active_children():
        process.join()
    return [case, f"{median(alone):.1f}", ratio(together, alone)]


if __name__ == "__main__":
    print(table(["Case", "One, s", "Two at once / one"], map(line, sys.argv[1:] or EPOCHS)))
