"""Searches by `rufous run`, against a truth's saved rankings."""

import json
import math
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from grids import METRIC, Truth, serving, write_rankings


@dataclass(frozen=True)
class Outcome:
    pick: int
    requests: int
    cpu_seconds: float


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Product:
    rufous: Path
    truth: Truth
    url: str
    folder: Path

    def search(
        self, strategy: str, budget: int | None, seed: int, **fields: object
    ) -> Outcome:
        """A field that is `None` is left out of the job."""
        grid = self.truth.grid
        job: dict[str, object] = {
            "jobName": "search",
            "url": f"{self.url}/select",
            **({"engine": "solr"} if grid.has_scores else {"ids": "$.ids[*]"}),
            "params": {name: "{{" + name + "}}" for name in ["query", *grid.axes]},
            "queries": [str(place) for place in range(len(self.truth.queries))],
            "judgements": "qrels.txt",
            "grid": grid.axes,
            "baseline": grid.baseline,
            "metrics": [METRIC],
            "search": {
                "strategy": strategy,
                **({"budget": budget} if budget else {}),
                "seed": seed,
                "holdout": 0,
            },
        }
        job = {name: it for name, it in (job | fields).items() if it is not None}
        (self.folder / "job.json").write_text(json.dumps(job))
        with tempfile.TemporaryDirectory() as out:
            before = children_cpu_seconds()
            self.command("run", "job.json", "--out", out)
            cpu_seconds = children_cpu_seconds() - before
            best = self.command("best", out)["best"]

        requests = self.take_count()
        assert 0 < requests <= (budget or math.inf), (
            f"seed {seed} sent {requests} requests of {budget}"
        )
        pick = grid.setting(best["params"])
        shown, true = best["value"], self.truth.scores[pick].mean()
        assert "judge" in job or math.isclose(shown, true, abs_tol=1e-6), (
            f"seed {seed} shows {shown}, not {true}"
        )
        return Outcome(pick, requests, cpu_seconds)

    def command(self, *words: str) -> dict[str, Any]:
        finished = subprocess.run(
            [self.rufous, *words, "--json"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    def take_count(self) -> int:
        with build_opener(ProxyHandler({})).open(f"{self.url}/count") as response:
            return int(response.read())


def write_judgements(truth: Truth, file: Path) -> None:
    """The server names queries and documents by their places in the truth."""
    queries = {query: place for place, query in enumerate(truth.queries)}
    docs = {doc: place for place, doc in enumerate(truth.docs)}
    with file.open("w") as out:
        for query, doc, grade in truth.judgements():
            print(queries[query], 0, docs.setdefault(doc, len(docs)), grade, file=out)


@contextmanager
def product_on(truth: Truth, rufous: Path, server: Path) -> Iterator[Product]:
    axes = [*truth.grid.axes.items(), ("query", list(range(len(truth.queries))))]
    arguments = [f"{name}={','.join(map(str, values))}" for name, values in axes]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_rankings(folder / "rankings", truth.hits, truth.hit_scores)
        write_judgements(truth, folder / "qrels.txt")
        with serving([server, folder / "rankings", *arguments]) as url:
            yield Product(rufous, truth, url, folder)
