"""A class's marks, as a table, as CSV and as JSON."""

import csv
import io
from dataclasses import dataclass
from typing import Any

from ...spreadsheet import as_text, escaped
from ..verdict import Verdict


@dataclass(frozen=True)
class Submission:
    name: str  # its folder, as it was given
    seed: int
    verdicts: list[Verdict]
    folder_flags: list[str]

    @property
    def passed(self) -> int:
        return sum(verdict.ok for verdict in self.verdicts)

    @property
    def flags(self) -> list[str]:
        return self.folder_flags + [f"{v.name}: {flag}" for v in self.verdicts for flag in v.flags]


@dataclass(frozen=True)
class Marks:
    secret: int  # give it again to repeat the run
    names: list[str]
    submissions: list[Submission]

    def to_json(self) -> dict[str, Any]:
        submissions = [
            {
                "submission": s.name,
                "seed": s.seed,
                "passed": s.passed,
                "total": len(self.names),
                "flags": s.flags,
                "exercises": [verdict.to_json() for verdict in s.verdicts],
            }
            for s in self.submissions
        ]
        return {"secret": self.secret, "submissions": submissions}

    def to_csv(self) -> str:
        rows: list[list[object]] = [
            ["submission", "passed", "total", "flags", *self.names, "seed", "secret", "messages"]
        ]
        for s in self.submissions:
            summary = [s.name, s.passed, len(self.names), "; ".join(s.flags)]
            messages = "; ".join(f"{v.name}: {v.message[:200]}" for v in s.verdicts if v.is_wrong)
            rows.append([*summary, *(int(v.ok) for v in s.verdicts), s.seed, self.secret, messages])
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows([as_text(_one_line(cell)) for cell in row] for row in rows)
        return text.getvalue()

    def __repr__(self) -> str:
        names = [escaped(s.name) for s in self.submissions]
        width = max(map(len, names))
        lines = [
            f"{name:{width}}  {s.passed:2} of {len(self.names)}  {'; '.join(s.flags)}".rstrip()
            for name, s in zip(names, self.submissions)
        ]
        return "\n".join(
            [*map(escaped, lines), f"To repeat this run, give the secret {self.secret}."]
        )


def _one_line(cell: object) -> str:
    return escaped(" ".join(str(cell).split()))
