"""Two settings or two runs, compared query by query."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._frames import frame_of

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Comparison:
    #: All that `rufous compare --json` prints.
    data: dict[str, Any] = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether every gate holds: those of `fail_if` and those of `require`."""
        return all(gate["passed"] for gate in self.data.get("gates", []))

    def to_pandas(self) -> DataFrame:
        """Returns a row for each metric, with the gain, its interval and whether it is significant."""
        return frame_of(map(metric_row, self.data["metrics"]))

    def changes(self) -> DataFrame:
        """Returns the queries that gain most and those that lose most."""
        return frame_of(
            {
                **query,
                "before": query["before"]["value"],
                "after": query["after"]["value"],
            }
            for query in [*self.data["gains"], *self.data["losses"]]
        )

    def __repr__(self) -> str:
        return self.to_pandas().to_string(index=False)

    def _repr_html_(self) -> str:
        return self.to_pandas().to_html(index=False)


def metric_row(metric: dict[str, Any]) -> dict[str, Any]:
    tests = metric.get("tests") or {}
    low, high = tests.get("interval") or (None, None)
    return {
        "metric": metric["name"],
        **{name: metric[name] for name in ["before", "after", "gain"]},
        "low": low,
        "high": high,
        "significant": tests.get("significant", False),
        **{name: metric[name] for name in ["wins", "ties", "losses"]},
    }
