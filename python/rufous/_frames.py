"""Makes frames of the command's answers. pandas is imported late, since that takes long."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


def frame_of(rows: Iterable[Mapping[str, Any]]) -> DataFrame:
    import pandas

    return pandas.DataFrame(rows)


def flat(row: Mapping[str, Any]) -> dict[str, Any]:
    """Gives each axis, metric and column of the query file a column of its own."""
    cells = {name: it for name, it in row.items() if name != "params"}
    flattened: dict[str, Any] = {}
    for name, value in cells.items():
        if name not in ("values", "metrics", "columns"):
            flattened[name] = value
            continue
        for member, cell in value.items():
            is_taken = member in cells or member in flattened
            flattened[f"{name}.{member}" if is_taken else member] = cell
    return flattened


def sheet_of(csv: str) -> DataFrame:
    """Reads a sheet to label. All but its numbers stay text, so that the id `007` is kept."""
    import pandas

    sheet = pandas.read_csv(io.StringIO(csv), dtype=str, keep_default_na=False)
    for name in sheet.columns.intersection(["rating", "best_rank", "priority"]):
        sheet[name] = pandas.to_numeric(sheet[name])
    return sheet
