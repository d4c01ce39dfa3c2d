"""Writes what users hold in memory as JSON, which the command then reads like any file."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ._errors import InputError

# How an ir_datasets dataset gives each of a job's tables.
DATASET_ITERATORS = {
    "queries": "queries_iter",
    "judgements": "qrels_iter",
    "documents": "docs_iter",
}
TABLES = tuple(DATASET_ITERATORS)


def plain(value: object) -> object:
    """Converts what JSON has no type for: paths, ranges, NumPy's numbers and arrays, and ir_measures' measures."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if type(value).__module__.startswith("ir_measures."):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def as_json(value: object, name: str) -> str:
    try:
        return json.dumps(value, default=plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name}: {error}", "use texts, finite numbers, lists and dicts"
        ) from None


def is_frame(value: object) -> bool:
    return hasattr(value, "to_json") and hasattr(value, "columns")


def with_named_index(frame: Any) -> Any:
    """Makes columns of an index that has a name, such as `query_id`."""
    names = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(names) if names else frame


def records(frame: Any) -> list[dict[str, Any]]:
    # pandas turns a column of whole ids into floats as soon as one is missing.
    frame = with_named_index(frame).convert_dtypes()
    return json.loads(
        frame.to_json(orient="records", double_precision=15, date_format="iso")
    )


def names_files(value: object) -> bool:
    """Whether a table's field is written as in a job file: a path, `{"file": ...}`, or a list of those."""
    if isinstance(value, list):
        return bool(value) and all(map(names_files, value))
    if isinstance(value, Mapping):
        return isinstance(value.get("file"), str | os.PathLike)
    return isinstance(value, str | os.PathLike)


def contents(name: str, table: Any) -> object:
    if hasattr(table, DATASET_ITERATORS[name]):
        table = getattr(table, DATASET_ITERATORS[name])()
    if is_frame(table):
        return records(table)
    if hasattr(table, "to_frame"):
        return records(table.to_frame(table.name or "text"))
    if hasattr(table, "to_dict"):
        table = table.to_dict()
    if isinstance(table, Mapping):
        if name == "documents":
            return [document(id, fields) for id, fields in table.items()]
        return with_text_keys(table)
    if isinstance(table, Iterable):
        return [row._asdict() if hasattr(row, "_asdict") else row for row in table]
    raise InputError(
        f"`{name}` cannot be read from a {type(table).__name__}",
        "give a path, a frame, a dict or a list of records",
    )


def document(id: object, fields: object) -> dict[str, object]:
    return {**(fields if isinstance(fields, Mapping) else {"text": fields}), "id": id}


def with_text_keys(value: object) -> object:
    if not isinstance(value, Mapping):
        return sorted(value, key=str) if isinstance(value, set) else value
    return {str(key): with_text_keys(item) for key, item in value.items()}


def write_table(name: str, table: object, folder: Path) -> Path:
    file = folder / f"{name}.json"
    file.write_text(as_json(contents(name, table), f"`{name}`"), encoding="utf-8")
    return file
