"""Put the cell that installs scratchtopics at the top of every notebook.

    python notebooks/stamp.py

The cell installs from the one line in source.txt: the URL of a git repository (git+https://...) or
of a wheel, or the path of a wheel or a clone. A path starts from this folder.
"""

import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
ID = "install"
CELL = """\
# Installs scratchtopics where it is missing, as on Colab. Elsewhere it does nothing.
import importlib.util
import site
import subprocess
import sys
from pathlib import Path

SOURCE = @SOURCE@  # from notebooks/source.txt

if not getattr(importlib.util.find_spec("scratchtopics"), "origin", None):
    place = Path(SOURCE).resolve()
    if "://" not in SOURCE and not (place.is_file() or (place / "scratchtopics/ops").is_dir()):
        raise ModuleNotFoundError(
            f"scratchtopics is not installed, and there is no copy of it at {SOURCE!r}. Set SOURCE "
            "in this cell to your course's git URL (git+https://...), or to the URL or path of "
            "a wheel, or to the path of a clone. Then run the cell again."
        )
    wanted = f"scratchtopics @ {SOURCE if '://' in SOURCE else place.as_uri()}"
    pip = subprocess.run([sys.executable, "-m", "pip", "install", wanted], capture_output=True)
    if pip.returncode:
        why = pip.stderr.decode(errors="replace")
        raise ModuleNotFoundError(f"pip could not install from SOURCE, {SOURCE!r}:\\n{why}")
    if site.ENABLE_USER_SITE:  # pip may have made that folder only now
        site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()
    print("Installed scratchtopics.")"""


def cell_text(folder=HERE):
    lines = (folder / "source.txt").read_text(encoding="utf-8-sig").strip().splitlines()
    if len(lines) != 1:
        sys.exit("source.txt must have one line: a URL, or the path of a wheel or a clone")
    return CELL.replace("@SOURCE@", json.dumps(lines[0], ensure_ascii=False))


def stamp(folder=HERE):
    source = cell_text(folder).splitlines(keepends=True)
    paths = sorted(folder.glob("*.ipynb"))
    for path in paths:
        notebook = json.loads(path.read_bytes())
        cells = notebook["cells"]
        first = next((i for i, c in enumerate(cells) if c["cell_type"] == "code"), len(cells))
        if first == len(cells) or not "".join(cells[first]["source"]).startswith(source[0]):
            blank = {"execution_count": None, "id": ID, "metadata": {}, "outputs": []}
            cells.insert(first, {"cell_type": "code", **blank})
        cells[first]["source"] = source
        path.write_bytes(f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode())
    return paths


if __name__ == "__main__":
    print(f"Stamped {len(stamp())} notebooks.")
