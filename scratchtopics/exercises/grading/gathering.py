"""From a class as it arrives to one folder of answers for each student."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from ...errors import InputError
from ...writing import PathLike
from ..course import seed_of
from ..workspace import MANIFEST, Workspace
from .archives import Item, Lister, is_zip

_LMS_NAMES = [  # how Moodle, Blackboard, Brightspace and Canvas name an upload
    r"(?P<who>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)",
    r".+_(?P<who>[^_]+)(?P<id>)_attempt_(?P<when>\d{4}(?:-\d\d){5})_?(?P<file>.*)",
    r"(?P<id>\d+)-\d+ - (?P<who>.+?) - .*?\d{4}.*?(?: - (?P<file>.+))?",
    r"(?P<who>[^_]+)_(?:LATE_|late_)?(?P<id>\d+)_\d+_(?P<file>.+)",
]
_COPY = re.compile(r"(?:-\d+| ?\(\d+\))?(\.py|\.json|\.zip|)(?:\.txt)?$", re.IGNORECASE)
_ANOTHER = "another copy was marked"
_OTHER_ARCHIVES = ".rar", ".7z", ".tar", ".tgz", ".gz", ".xz", ".bz2"


@dataclass
class HandIn:
    name: str  # its place, as it was given
    student: str
    aliases: list[str]  # whatever else the student may have given to `start --student`
    folder: Path
    skipped: list[str]
    flags: list[str]


class _Entry(NamedTuple):
    """One of the things that a class's folder holds."""

    path: str
    name: str
    items: list[Item]


def _from_lms(name: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(form, name) for form in _LMS_NAMES)), None)


def _attempt(entry: _Entry) -> str:
    return lms.groupdict().get("when") or "" if (lms := _from_lms(entry.name)) else ""


def _stem(name: str) -> str:
    return name[:-4] if is_zip(name) else name


class Gatherer:
    def __init__(
        self, exercises: Collection[str], scratch: Path, marked: Collection[str] = ()
    ) -> None:
        self.marked = {f"{name}.py" for name in marked or exercises}
        self.wanted = {f.lower(): f for f in (MANIFEST, *(f"{name}.py" for name in exercises))}
        self.scratch, self.lister = scratch, Lister(scratch)

    def gather(self, paths: Iterable[PathLike]) -> tuple[list[HandIn], list[str]]:
        """Each student's hand-in, and what belongs to no one."""
        distinct: dict[Path, Path] = {}
        for path in paths:
            if not os.path.lexists(path):
                raise InputError(f"{path}: there is no such folder or zip file")
            distinct.setdefault(Path(os.path.realpath(path)), Path(path))
        students: dict[object, list[_Entry]] = defaultdict(list)
        skipped = []
        for path in distinct.values():
            name = os.path.basename(os.path.abspath(path))
            given = _Entry(str(path), name, [*self.lister.items(path)])
            for entry in self._members(given, is_alone=len(distinct) == 1):
                is_file = all(not i.parts and (i.file or i.why_not) for i in entry.items)
                if lms := _from_lms(entry.name):
                    students[lms["who"], lms["id"]].append(entry)
                elif not is_file or entry.name.lower().endswith((".zip", *_OTHER_ARCHIVES)):
                    students[entry.path].append(entry)
                else:
                    skipped.append(f"{entry.path}: not a folder or a zip file")
        if not students:
            raise InputError("there are no folders or zip files to mark")
        hand_ins = [self._hand_in(entries) for entries in students.values()]
        if len(distinct) == 1 and sum(bool(os.listdir(h.folder)) for h in hand_ins) == 1:
            # A class of one cannot be told from one student's folders, so any name may be theirs.
            places = (item.parts[:-1] for item in given.items if self._has_work([item]))
            names = [_stem(n) for n in (given.name, *next(places, ()))]
            for hand_in in hand_ins:
                _name_by_seed(hand_in, names)
        return hand_ins, skipped

    def one(self, path: Path) -> HandIn:
        """All that is under `path` is one student's."""
        return self._hand_in([_Entry(str(path), path.name, [*self.lister.items(path)])])

    def _task(self, name: str) -> str | None:
        """The file that this one is a copy of, such as linear.py for `Linear (2).py`."""
        return self.wanted.get(name.lower()) or self.wanted.get(_COPY.sub(r"\1", name, 1).lower())

    def _has_work(self, items: list[Item]) -> bool:
        return any(item.file and item.parts and self._task(item.parts[-1]) for item in items)

    def _members(self, entry: _Entry, is_alone: bool) -> list[_Entry]:
        """What `entry` holds, if it is a whole class; and else `entry` itself."""
        children: dict[str, list[Item]] = defaultdict(list)
        for item in entry.items:
            if item.parts:
                children[item.parts[0]].append(item._replace(parts=item.parts[1:]))
        members = [_Entry(os.path.join(entry.path, n), n, items) for n, items in children.items()]
        if MANIFEST in children or _from_lms(entry.name):
            return [entry]
        working = [member for member in members if self._has_work(member.items)]
        holders = [m for m in members if is_zip(m.name) or Item(()) in m.items or m in working]
        is_own = any(map(self._task, children)) and len(working) < 2
        if any(map(_from_lms, children)) or (is_alone and not is_own and len(holders) > 1):
            return members
        if len(inner := [m for m in members if len(m.items) > 1 or m in working]) == 1:
            deeper = self._members(inner[0], is_alone)  # a class may be wrapped in a folder too
            if deeper != inner:
                return [*deeper, *(member for member in members if member is not inner[0])]
        return [entry]

    def _hand_in(self, entries: list[_Entry]) -> HandIn:
        latest = max(map(_attempt, entries))
        older = [f"{e.name}: a later attempt was marked" for e in entries if _attempt(e) < latest]
        entries = [entry for entry in entries if _attempt(entry) == latest]
        first, items = entries[0], []
        student = _stem(first.name)
        aliases = [first.name, _stem(_COPY.sub(r"\1", first.name, 1)), student.replace("_", " ")]
        for entry in entries:
            lms = _from_lms(entry.name)
            own_name = (lms["file"] or "") if lms else entry.name
            if lms:
                student = lms["who"]
                uploads = [own_name, *(i.parts[0] for i in entry.items if i.parts and not own_name)]
                aliases += [lms["id"], *(_stem(_COPY.sub(r"\1", n, 1)) for n in uploads)]
                aliases += map(_stem, uploads)
            top = (own_name,) if own_name else ()
            items += [item._replace(parts=(*top, *item.parts)) for item in entry.items]
        folder, skipped = self._answers([item for item in items if item.parts])
        flags = ["several copies: see skipped"] * any(s.endswith(_ANOTHER) for s in skipped)
        return HandIn(first.path, student, aliases, folder, older + skipped, flags)

    def _answers(self, items: list[Item]) -> tuple[Path, list[str]]:
        """Of several copies of the work, the one with most answers begun is marked."""
        places: dict[tuple[str, ...], dict[str, Item]] = defaultdict(dict)
        for item in sorted(items, key=lambda i: (not _is_begun(i), len(i.parts[-1]))):
            name = item.parts[-1]
            if item.file and (task := self._task(name) or (name.endswith(".py") and name)):
                places[item.parts[:-1]].setdefault(task, item)

        def fullness(files: dict[str, Item]) -> tuple[int, int, int]:
            tasks = [item for name, item in files.items() if name in self.marked]
            begun = [name for name in self.marked & files.keys() if _is_begun(files[name])]
            # A hunt never raises NotImplementedError, so it cannot be told begun.
            return sum("hunt" not in name for name in begun), sum(map(_size, tasks)), len(files)

        files = max(places.values(), key=fullness, default={})
        skipped = []
        for item in items:
            name, why = item.parts[-1], item.why_not
            if name.lower().endswith(_OTHER_ARCHIVES):
                why = "only zip archives are opened"
            elif item.file and item not in files.values():
                why = _ANOTHER if self._task(name) else "not an answer"
            if why:
                skipped.append(f"{'/'.join(item.parts)}: {why}")

        sources = {name: item.file for name, item in files.items() if item.file}
        homes = {file.parent for file in sources.values()}
        if len(homes) == 1 and all(name == file.name for name, file in sources.items()):
            return homes.pop().resolve(), skipped
        folder = Path(mkdtemp(dir=self.scratch))
        for name, file in sources.items():
            with suppress(OSError, ValueError):  # the exercise is then missing
                if self._task(name) or name[:-3].isidentifier():  # which an answer may import
                    shutil.copyfile(file, folder / name)
        return folder, skipped


def _size(item: Item) -> int:
    with suppress(OSError):
        return item.file.stat().st_size if item.file else 0
    return 0


def _is_begun(item: Item) -> bool:
    if item.file and item.parts[-1].lower().endswith((".py", ".py.txt")):
        with suppress(OSError), open(item.file, "rb") as file:
            return b"raise NotImplementedError" not in file.read(100_000)
    return False


def _name_by_seed(hand_in: HandIn, names: list[str]) -> None:
    with suppress(InputError):
        seed = Workspace.open(hand_in.folder).seed
        if not _from_lms(os.path.basename(hand_in.name)):
            hand_in.student = next((n for n in names if seed_of(n) == seed), hand_in.student)
