"""A stored run, and what can be asked of it."""

from __future__ import annotations

import html
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._comparison import Comparison
from ._errors import InputError
from ._frames import flat, frame_of, sheet_of
from ._inputs import is_frame, plain, with_named_index, write_table
from ._sources import ServerSource, Source, StoreSource

if TYPE_CHECKING:
    from pandas import DataFrame

# `"best"`, `"baseline"`, or the values of the axes that differ from the baseline.
SettingName = str | Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    #: Each axis's value, with numbers as numbers.
    params: dict[str, Any]
    #: The mean of the metric that ranks the settings.
    value: float
    #: The mean of each metric.
    metrics: dict[str, float]


def setting_of(standing: Mapping[str, Any] | None) -> Setting | None:
    if standing is None:
        return None
    # An axis that is turned off has no text, while the value `None` has the text "null".
    values, texts = standing["values"], standing["params"]
    params = {name: it for name, it in values.items() if texts[name] is not None}
    return Setting(params, standing["value"], standing["metrics"])


class Result:
    """One run. `rufous.run`, `rufous.tune` and `rufous.open` return it."""

    def __init__(self, source: Source, summary: dict[str, Any] | None = None) -> None:
        self._source = source
        #: What `rufous run --json` prints, such as `requests` and `warnings`. An opened run has none.
        self.summary = summary

    @property
    def location(self) -> str:
        """The run's folder or URL, or its page on a server."""
        return self._source.location

    @cached_property
    def data(self) -> dict[str, Any]:
        """All that `rufous best --json` prints."""
        return self._source.best(None, 10, [])

    @property
    def best(self) -> Setting:
        """The setting with the best mean among those that meet the guardrails."""
        if best := setting_of(self.data["best"]):
            return best
        if "withoutJudgements" in self.data:
            raise InputError(
                "the run has no judgements, so no setting is the best",
                "fill in the ratings of `unjudged()`, and pass them to `add_judgements`",
            )
        raise InputError(
            "no setting meets the job's guardrails",
            "`report()` shows what each one rules out, and `leaderboard(require=...)` tries others",
        )

    @property
    def baseline(self) -> Setting | None:
        return setting_of(self.data.get("baseline"))

    @property
    def verdict(self) -> dict[str, Any]:
        """Has `beatsBaseline`, the `gain` with its interval, the ties and the warnings."""
        return self.data["verdict"]

    def leaderboard(
        self,
        top: int = 10,
        *,
        metric: str | None = None,
        require: str | Sequence[str] = (),
    ) -> DataFrame:
        """Returns the best settings. `require` takes the place of the job's guardrails."""
        standings = self._source.best(metric, top, listed(require))["top"]
        return frame_of(map(flat, standings))

    def to_pandas(self, *, rankings: bool = False) -> DataFrame:
        """Returns a row for each query and setting. `rankings` adds the lists of ids, scores and grades."""
        lines = self._source.export(rankings).split("\n")
        return frame_of(flat(json.loads(line)) for line in lines if line)

    def compare(
        self,
        other: Result | None = None,
        *,
        before: SettingName | None = None,
        after: SettingName | None = None,
        **options: object,
    ) -> Comparison:
        """Compares two settings, by default the baseline and the best, or this run with a later one.

        The further keywords are the flags of `rufous compare`, such as `against="previous"` and `fail_if`.
        """
        others = [other._source.store("compare").location] if other else []
        command = self._source.store("compare").command(
            "compare",
            *others,
            before=setting_words(before),
            after=setting_words(after),
            json=True,
            **options,
        )
        return Comparison(command.verdict())

    def unjudged(self, top: int | None = None, **options: object) -> DataFrame:
        """Returns the pairs that are most worth a label. Fill in `rating`, and pass it to `add_judgements`.

        The further keywords are the flags of `rufous unjudged`, such as `confirm=True`.
        """
        store = self._source.store("unjudged")
        return sheet_of(store.command("unjudged", top=top, **options).text())

    def add_judgements(
        self, judgements: object, *, by: str, kind: str = "person"
    ) -> Result:
        """Stores grades in the job's judgement set, and returns the run scored anew with them."""
        store = self._source.store("add_judgements")
        with judgement_file(judgements) as file:
            store.command("judgements add", file, by=by, kind=kind).text()
        return self.rescore()

    def rescore(
        self, judgements: object = None, *, metrics: str | Sequence[str] = ()
    ) -> Result:
        """Scores the stored rankings with the newest labels, other judgements or other metrics. It sends no request."""
        store = self._source.store("rescore")
        with judgement_file(judgements) as file:
            command = store.command(
                "rescore", judgements=file or None, metric=listed(metrics), json=True
            )
            return stored_result(json.loads(command.text()))

    def report(
        self, file: str | os.PathLike[str] | None = None, *, metric: str | None = None
    ) -> str:
        """Returns the report, a page that opens offline, and writes it into `file`."""
        page = self._source.report(metric)
        if file is not None:
            Path(file).write_text(page, encoding="utf-8")
        return page

    def __repr__(self) -> str:
        return f"<rufous.Result at {self.location}>"

    def _repr_html_(self) -> str:
        # The frame keeps the report's styles and the notebook's apart.
        return (
            '<iframe title="Rufous report" sandbox="allow-scripts" '
            'style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self.report())}"></iframe>'
        )


def stored_result(summary: dict[str, Any]) -> Result:
    return Result(StoreSource(absolute(summary["results"])), summary)


def open_run(results: str | os.PathLike[str], *, server: str | None = None) -> Result:
    """Opens a job's latest run, or a run's own folder. With `server`, `results` is an id such as `boosts@0001`."""
    if server:
        return Result(ServerSource(server, os.fspath(results)))
    history = StoreSource(os.fspath(results)).command("history", json=True).text()
    return Result(StoreSource(absolute(json.loads(history)["opened"])))


def absolute(location: str) -> str:
    return location if "://" in location else os.path.abspath(location)


def listed(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def setting_words(setting: SettingName | None) -> str | list[str] | None:
    if not isinstance(setting, Mapping):
        return setting
    return [
        f"{name}={value if isinstance(value, str) else compact_json(value)}"
        for name, value in setting.items()
    ]


def compact_json(value: object) -> str:
    return json.dumps(value, default=plain, separators=(",", ":"))


@contextmanager
def judgement_file(judgements: object) -> Iterator[str]:
    """Gives the path of a file that holds the judgements, or an empty text for `None`."""
    if judgements is None or isinstance(judgements, str | os.PathLike):
        yield os.fspath(judgements or "")
        return
    with tempfile.TemporaryDirectory() as scratch:
        if is_frame(judgements):
            # A sheet goes back as the table that it came as.
            file = Path(scratch, "judgements.csv")
            with_named_index(judgements).convert_dtypes().to_csv(file, index=False)
        else:
            file = write_table("judgements", judgements, Path(scratch))
        yield str(file)
