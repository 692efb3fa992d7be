"""Ratios, and the tables that show them."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Row(NamedTuple):
    """One target. `measured` is None if there was nothing to compare, or if our side failed."""

    work: str
    against: str
    measured: float | None
    limit: float

    @property
    def verdict(self) -> str:
        if self.measured is None:
            return "not measured"
        return "met" if self.measured <= self.limit else "MISSED"


class Comparison(NamedTuple):
    """One side's figures over the other's, for the files or kernels that both have one for."""

    files: int
    our_total: float
    their_total: float
    mean: float | None  # geometric

    @property
    def total_ratio(self) -> float | None:
        return self.our_total / self.their_total if self.files else None


def compare(ours: Mapping[str, float], theirs: Mapping[str, float]) -> Comparison:
    shared = [name for name in ours if name in theirs]
    mean = statistics.geometric_mean(ours[name] / theirs[name] for name in shared) if shared else None
    return Comparison(len(shared), sum(ours[name] for name in shared), sum(theirs[name] for name in shared), mean)


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{3 if seconds < 0.01 else 1 if seconds < 1 else 0}f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """The first `labels` columns are set to the left, and the rest to the right."""
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"\n{title}")
    for line in lines:
        cells = enumerate(zip(line, widths, strict=True))
        padded = (cell.ljust(width) if column < labels else cell.rjust(width) for column, (cell, width) in cells)
        print("  " + "  ".join(padded).rstrip(), flush=True)


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:.3f}" if value < 10 else f"{value:.1f}"
        case int():
            return f"{value:,}"
    return str(value)


def print_targets(rows: Iterable[Row]) -> None:
    lines = ([row.work, row.against, row.measured, f"{row.limit:,g}", row.verdict] for row in rows)
    print_table("Targets: less is better", ["work", "against", "measured", "target", ""], lines, labels=2)
