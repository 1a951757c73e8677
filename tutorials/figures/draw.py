"""Draw the chapters' figures, with the package itself.

python tutorials/figures/draw.py [TEXT] [-o FOLDER]        only those whose name holds TEXT

Each function `draw_NAME` in `chapter_NN.py` returns a figure, which becomes `NN-NAME.png`.
"""

import argparse
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

HERE = Path(__file__).parent


def figures() -> Iterator[tuple[str, Callable[[], Figure]]]:
    for path in sorted(HERE.glob("chapter_*.py")):
        for name, draw in vars(import_module(path.stem)).items():
            if name.startswith("draw_") and draw.__module__ == path.stem:
                yield f"{path.stem[-2:]}-{name.removeprefix('draw_').replace('_', '-')}.png", draw


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", default="")
    parser.add_argument("-o", "--output", type=Path, default=HERE.parent / "pictures")
    args = parser.parse_args()
    for name, draw in figures():
        if args.text in name:
            draw().savefig(args.output / name, dpi=110)
            print(name)
