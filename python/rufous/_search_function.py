"""A retrieval function as a search service."""

import inspect
import math
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._errors import InputError
from ._inputs import as_json, is_frame, records

# The names under which a hit may have its id, with PyTerrier's and ir_measures' among them.
ID_NAMES = ["id", "_id", "doc_id", "docid", "docno"]
SHAPES = "return the hits in order: ids, pairs of id and score, or dicts with an `id`"


def name_of(function: Callable[..., Any]) -> str:
    function = getattr(function, "func", function)
    name = getattr(function, "__name__", type(function).__name__)
    return name.strip("<>_") or "function"


@dataclass
class SearchEndpoint:
    function: Callable[..., Any]
    # JSON does not tell 1.0 from 1, so these axes' values are made floats again.
    _float_axes: set[str] = field(default_factory=set, init=False)

    def request_fields(self, job: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the fields that say how the job asks the function and reads its answer."""
        grid = job.get("grid", {})
        self._float_axes = {name for name in grid if has_floats(grid[name])}
        return {
            "body": {"query": "{{query}}", "params": self._placeholders(job)},
            "ids": "$.hits[*].id",
            "scores": "$.hits[*].score",
            "engineTime": "$.millis",
        }

    def _placeholders(self, job: Mapping[str, Any]) -> dict[str, str]:
        """The function gets the axes and derived numbers that it takes. Its other required parameters are the queries' columns."""
        grid, derived = job.get("grid", {}), job.get("derive", {})
        parameters = list(inspect.signature(self.function).parameters.values())[1:]
        takes_all = any(it.kind is it.VAR_KEYWORD for it in parameters)
        named = {
            it.name: it
            for it in parameters
            if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)
        }
        for axis in grid:
            if not (takes_all or derived or axis in named):
                raise InputError(
                    f"the grid has the axis `{axis}`, but {name_of(self.function)} has no such parameter",
                    "add the parameter after the query, or rename the axis",
                )
        names = [name for name in [*grid, *derived] if takes_all or name in named]
        names += [name for name, it in named.items() if it.default is it.empty]

        def placeholder(name: str) -> str:
            has_condition = isinstance(grid.get(name), Mapping) and "when" in grid[name]
            return "{{" + name + ("|optional" if has_condition else "") + "}}"

        return {name: placeholder(name) for name in names}

    def call(self, request: Any) -> object:
        params = {
            name: float(it) if name in self._float_axes and type(it) is int else it
            for name, it in request.get("params", {}).items()
        }
        return self.function(request["query"], **params)

    def describe(self, request: Any) -> str:
        params = [f"{name}={it!r}" for name, it in request.get("params", {}).items()]
        arguments = ", ".join([repr(request["query"]), *params])
        return f"{name_of(self.function)}({arguments})"

    def respond(self, returned: object, millis: float) -> str:
        return as_json({"hits": hits_of(returned), "millis": millis}, "a hit")


def has_floats(axis: Any) -> bool:
    if isinstance(axis, Mapping):
        return has_floats(axis.get("values", list(axis.values())))
    values = axis.tolist() if hasattr(axis, "tolist") else axis
    return isinstance(values, list | tuple) and any(
        isinstance(it, float) for it in values
    )


def hits_of(returned: object) -> list[dict[str, Any]]:
    if isinstance(returned, tuple) and any(isinstance(it, list) for it in returned):
        # Two hits given as `(ids, scores)` would pass for two pairs.
        raise InputError(
            "the function returned a tuple of lists",
            f"{SHAPES}, as `zip(ids, scores)` does",
        )
    if is_frame(returned):
        returned = records(returned)
    elif isinstance(returned, Mapping):
        # As in a run of ranx or pytrec_eval, the scores give the order.
        hits = [hit_of(pair) for pair in returned.items()]
        return sorted(hits, key=lambda hit: -hit["score"])
    if isinstance(returned, str | bytes | set) or not isinstance(returned, Iterable):
        raise InputError(f"the function returned {reprlib.repr(returned)}", SHAPES)
    return [hit_of(item) for item in returned]


def hit_of(item: Any) -> dict[str, Any]:
    fields = item._asdict() if hasattr(item, "_asdict") else item
    if isinstance(fields, Mapping):
        id = next((fields[name] for name in ID_NAMES if name in fields), None)
        hit = {**fields, "id": id}
    elif isinstance(item, tuple | list) and len(item) == 2:
        hit = {"id": item[0], "score": item[1]}
    else:
        hit = {"id": item}
    score = hit.get("score", 0)
    is_id = isinstance(hit["id"], str | numbers.Integral)
    if not (is_id and isinstance(score, numbers.Real) and math.isfinite(score)):
        raise InputError(
            f"the function returned the hit {reprlib.repr(item)}",
            f"{SHAPES}. An id is a text or a whole number, and a score a finite number",
        )
    return hit | {"id": str(hit["id"])}
