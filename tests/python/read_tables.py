"""Prints a folder's rows.csv, and its rows.parquet as pandas and DuckDB read it, as JSON.

Each table is its header and then its rows, with every number as a float.
"""

import csv
import json
import os
import sys
from collections.abc import Iterable
from typing import Any

import duckdb
import pandas as pd


def table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> list[list[Any]]:
    def plain(cell: Any) -> Any:
        if pd.isna(cell):
            return None
        return cell if isinstance(cell, str) else float(cell)

    return [list(header), *([plain(cell) for cell in row] for row in rows)]


def csv_table(types: list[str]) -> list[list[Any]]:
    def typed(cell: str, kind: str) -> Any:
        if not cell:
            return None
        if kind == "BOOLEAN":
            return float(cell == "true")
        # Only the CSV guards against formulas.
        return cell.removeprefix("'") if kind == "VARCHAR" else float(cell)

    with open("rows.csv", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return table(header, (map(typed, row, types) for row in rows))


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    frame = pd.read_parquet("rows.parquet")
    relation = duckdb.read_parquet("rows.parquet")
    types = [str(kind) for kind in relation.types]
    groups = "SELECT num_row_groups FROM parquet_file_metadata('rows.parquet')"
    found = {
        "csv": csv_table(types),
        "pandas": table(frame.columns, frame.itertuples(index=False)),
        "duckdb": table(relation.columns, relation.fetchall()),
        "types": dict(zip(relation.columns, types)),
        "rowGroups": duckdb.sql(groups).fetchall()[0][0],
    }
    print(json.dumps(found))
