"""Collections whose judgements stand in for a rater, and a job that labels through the real commands."""

import csv
import io
import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from grids import DEPTH, METRIC, NO_DOCUMENT, SHARED, Truth, serving, write_rankings

DISCOUNTS = 1 / np.log2(np.arange(2, DEPTH + 2))


@dataclass(frozen=True)
class Collection:
    tops: np.ndarray  # settings x queries x DEPTH, as documents' numbers
    # Queries x documents. The last column is 0, and is what NO_DOCUMENT finds.
    grades: np.ndarray

    @property
    def queries(self) -> int:
        return self.tops.shape[1]

    def means(self, settings: list[int], grades: np.ndarray) -> np.ndarray:
        """The settings' mean nDCG, with these grades for the judgements."""
        ideal = -np.sort(-grades, axis=1)[:, :DEPTH] @ DISCOUNTS
        gains = grades[np.arange(self.queries)[None, :, None], self.tops[settings]]
        return (gains @ DISCOUNTS / np.maximum(ideal, 1e-9)).mean(axis=1)

    def best_ranks(self, settings: list[int]) -> np.ndarray:
        """Each pair's highest place under the settings, or DEPTH if none returns it."""
        ranks = np.full(self.grades.shape, DEPTH)
        for place in reversed(range(DEPTH)):
            ranks[np.arange(self.queries), self.tops[settings, :, place]] = place
        ranks[:, NO_DOCUMENT] = DEPTH
        return ranks


def of_truth(truth: Truth) -> Collection:
    queries = {query: place for place, query in enumerate(truth.queries)}
    docs = {doc: place for place, doc in enumerate(truth.docs)}
    judged = [
        (queries[query], docs.setdefault(doc, len(docs)), float(grade))
        for query, doc, grade in truth.judgements()
        if query in queries
    ]
    grades = np.zeros((len(queries), len(docs) + 1))
    for query, doc, grade in judged:
        grades[query, doc] = max(grade, 0)
    return Collection(truth.tops, grades)


def trec_dl(grader: str = "people") -> Collection:
    def rows(name: str) -> list[dict[str, str]]:
        with (SHARED / "trec-dl" / name).open() as file:
            return list(csv.DictReader(file, delimiter="\t"))

    def numbered(names: Iterator[str]) -> dict[str, int]:
        return {name: place for place, name in enumerate(sorted(set(names)))}

    judged, rankings = rows("grades.tsv"), rows("rankings.tsv")
    queries = numbered(row["query"] for row in judged)
    docs = numbered(row["id"] for row in judged)
    systems = numbered(row["system"] for row in rankings)
    grades = np.zeros((len(queries), len(docs) + 1))
    for row in judged:
        grades[queries[row["query"]], docs[row["id"]]] = float(row[grader])
    tops = np.full((len(systems), len(queries), DEPTH), NO_DOCUMENT)
    for row in rankings:
        ids = [docs[doc] for doc in row["ids"].split()]
        tops[systems[row["system"]], queries[row["query"]], : len(ids)] = ids
    return Collection(tops, grades)


def equal_settings() -> Collection:
    """Each takes a random system's ranking for every query of TREC Deep Learning."""
    real = trec_dl()
    systems = np.random.default_rng(0).integers(
        len(real.tops), size=(1000, real.queries)
    )
    return Collection(real.tops[systems, np.arange(real.queries)], real.grades)


@contextmanager
def served(collection: Collection, server: Path) -> Iterator[str]:
    settings, queries, _ = collection.tops.shape
    parameters = [
        f"{name}={','.join(map(str, range(count)))}"
        for name, count in [("setting", settings), ("query", queries)]
    ]
    with tempfile.NamedTemporaryFile() as rankings:
        write_rankings(Path(rankings.name), collection.tops)
        with serving([server, rankings.name, *parameters]) as url:
            yield url


@dataclass(frozen=True)
class Labelling:
    """A job without judgements, in a folder of its own."""

    rufous: Path
    collection: Collection
    folder: Path

    def run(self, url: str, settings: list[int], **fields: object) -> dict[str, Any]:
        """Fetches the rankings, and gives the report. The first setting is the baseline."""
        top = int(self.collection.grades.max())
        job = {
            "jobName": "labels",
            "url": f"{url}/select",
            "ids": "$.ids[*]",
            "params": {"setting": "{{setting}}", "query": "{{query}}"},
            "queries": [str(query) for query in range(self.collection.queries)],
            "judgementSet": {"scale": list(range(top + 1))},
            "grid": {"setting": sorted(settings)},
            "baseline": {"setting": settings[0]},
            "metrics": [METRIC],
            "batchSize": 5000,
        }
        (self.folder / "job.json").write_text(json.dumps(job | fields))
        return json.loads(self.command("run", "job.json", "--out", "out", "--json"))

    def label(self, *flags: object) -> None:
        """Fills in a sheet from the collection's judgements, and adds it."""
        rows = list(
            csv.DictReader(io.StringIO(self.command("unjudged", "out", *flags)))
        )
        with (self.folder / "sheet.csv").open("w") as sheet:
            print("query,docid,rating", file=sheet)
            for row in rows:
                grade = self.collection.grades[int(row["query"]), int(row["docid"])]
                print(row["query"], row["docid"], grade, sep=",", file=sheet)
        if rows:
            self.command("judgements", "add", "out", "sheet.csv", "--by", "collection")

    def leaderboard(self) -> dict[str, Any]:
        return json.loads(self.command("rescore", "out", "--json"))["leaderboard"]

    def command(self, *words: object) -> str:
        finished = subprocess.run(
            [self.rufous, *map(str, words)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert finished.returncode == 0, finished.stderr
        return finished.stdout


@contextmanager
def labelling(rufous: Path, collection: Collection) -> Iterator[Labelling]:
    with tempfile.TemporaryDirectory() as folder:
        yield Labelling(rufous, collection, Path(folder))
