"""The benchmark's grids, and their truth: every query's first hits and nDCG@10 under every setting."""

import csv
import hashlib
import json
import math
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from bm25f import rank_all

SHARED = Path(__file__).resolve().parents[4] / "shared"
METRIC = "nDCG@10"
DEPTH = 10
# The deepest page that a search asks for.
SAVED_HITS = 30
NO_DOCUMENT = -1

Axes = dict[str, list[Any]]


@dataclass(frozen=True)
class Grid:
    axes: Axes
    baseline: dict[str, Any]
    collection: Path
    # What the service is asked. Without it, the collection is ranked by BM25F.
    params: dict[str, str] | None = None
    # Whether the service is a real Solr, and not the demo's.
    is_on_solr: bool = False
    # Whether a search is served scores, and as many hits as it asks for. Otherwise it gets ten ids.
    has_scores: bool = True

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    @property
    def fingerprint(self) -> str:
        """Part of each cached file's name, so that an edited grid is measured again."""
        return hashlib.sha256(
            json.dumps([self.axes, self.params, SAVED_HITS]).encode()
        ).hexdigest()[:8]

    def setting(self, params: dict[str, str]) -> int:
        """The number of the setting that Rufous shows as `params`."""
        setting = 0
        for name, values in self.axes.items():
            setting = setting * len(values) + list(map(str, values)).index(params[name])
        return setting


@dataclass(frozen=True)
class Truth:
    grid: Grid
    scores: np.ndarray  # settings x queries
    hits: np.ndarray  # settings x queries x SAVED_HITS, as places in `docs`
    hit_scores: np.ndarray
    queries: list[str]
    docs: list[str]

    @property
    def tops(self) -> np.ndarray:
        return self.hits[:, :, :DEPTH]

    def regret(self, setting: int) -> float:
        """How far a setting falls short of the best mean, in percent."""
        means = self.scores.mean(axis=1)
        return float(100 * (1 - means[setting] / means.max()))

    def judgements(self) -> Iterator[list[str]]:
        """Query, document and grade."""
        with (self.grid.collection / "qrels.tsv").open() as file:
            rows, queries = (
                list(csv.reader(file, delimiter="\t"))[1:],
                set(self.queries),
            )
        yield from (row for row in rows if row[0] in queries)


def cranfield(rufous: Path, cache: Path) -> Grid:
    return Grid(
        axes=runpy.run_path(str(SHARED / "tuning/bm25_grid.py"))["AXES"],
        baseline={"title": 1, "text": 1, "k1": 1.2, "b": 0.8, "idf": 1},
        collection=SHARED / "cranfield",
    )


def catalogue(rufous: Path, cache: Path) -> Grid:
    if not (cache / "demo/catalogue").exists():
        subprocess.run(
            [rufous, "demo", "--out", cache / "demo"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
    return Grid(
        axes={
            "title": [0.5, 1, 2, 4, 8],
            "brand": [0, 1, 2, 4, 8],
            "category": [0, 0.5, 1.5, 4],
            "tie": [0, 0.5, 1],
            "mm": ["1", "75%", "100%"],
            "b": [0.5, 0.75],
        },
        baseline={
            "title": 1,
            "brand": 1,
            "category": 0.5,
            "tie": 0,
            "mm": "1",
            "b": 0.75,
        },
        collection=cache / "demo/catalogue",
        params={"qf": "title^{{title}} brand^{{brand}} category^{{category}} text"}
        | {name: "{{" + name + "}}" for name in ["tie", "mm", "b"]},
    )


def cranfield_demo(rufous: Path, cache: Path) -> Grid:
    return Grid(
        axes={
            "title": [0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 4],
            "tie": [0, 0.25, 0.5, 1],
            "k1": [0.4, 0.8, 1.2, 2, 3.5],
            "pairs": [0, 0.1, 0.3, 0.6, 1.5],
        },
        baseline={"title": 1, "tie": 0, "k1": 1.2, "pairs": 0},
        collection=SHARED / "cranfield",
        params={
            "qf": "title^{{title}} text",
            "tie": "{{tie}}",
            "k1": "{{k1}}",
            "pf2": "text^{{pairs}}",
        },
    )


def cranfield_ids(rufous: Path, cache: Path) -> Grid:
    return replace(cranfield(rufous, cache), has_scores=False)


def cranfield_solr(rufous: Path, cache: Path) -> Grid:
    """It has every second query. Measure it under `tests/real-services --for`."""
    return Grid(
        axes={
            "title": [0, 0.25, 0.5, 1, 2],
            "tie": [0, 0.3, 1],
            "mm": ["1", "30%", "50%"],
            "field": ["title", "text"],
            "pairs": [0, 0.15, 0.4, 1],
            "slop": [0, 4],
        },
        baseline={
            "title": 1,
            "tie": 0,
            "mm": "1",
            "field": "text",
            "pairs": 0,
            "slop": 0,
        },
        collection=SHARED / "cranfield",
        params={
            "q": "{{query|lucene}}",
            "defType": "edismax",
            "qf": "title^{{title}} text",
            "tie": "{{tie}}",
            "mm": "{{mm}}",
            "pf2": "{{field}}^{{pairs}}",
            "ps2": "{{slop}}",
        },
        is_on_solr=True,
    )


def catalogue_bm25f(rufous: Path, cache: Path) -> Grid:
    return replace(
        cranfield(rufous, cache), collection=catalogue(rufous, cache).collection
    )


GRIDS: dict[str, Callable[[Path, Path], Grid]] = {
    "cranfield": cranfield,
    "catalogue": catalogue,
    "cranfield-demo": cranfield_demo,
    "cranfield-solr": cranfield_solr,
    "cranfield-ids": cranfield_ids,
    "catalogue-bm25f": catalogue_bm25f,
}


@contextmanager
def serving(command: list[str | Path]) -> Iterator[str]:
    """Runs a server that prints its URL first."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            assert url, f"{command[0]} did not start"
            yield url
        finally:
            server.kill()


def write_rankings(
    file: Path, hits: np.ndarray, scores: np.ndarray | None = None
) -> None:
    """Writes settings x queries x hits for the server of saved rankings."""
    saved = np.zeros((*hits.shape[:2], SAVED_HITS), [("id", "<i2"), ("score", "<f4")])
    saved["id"] = NO_DOCUMENT
    saved["id"][:, :, : hits.shape[2]] = hits
    saved["score"] = 0 if scores is None else scores
    saved.tofile(file)


def full_grid_rows(
    grid: Grid, params: dict[str, str], rufous: Path
) -> Iterator[dict[str, Any]]:
    engine: list[str | Path] = [
        rufous,
        "engine",
        "--listen",
        "127.0.0.1:0",
        "--collection",
        grid.collection,
    ]
    service = (
        nullcontext(os.environ["RUFOUS_TEST_SOLR"] + "/solr/products/select")
        if grid.is_on_solr
        else serving(engine)
    )
    with tempfile.TemporaryDirectory() as scratch, service as url:
        queries = (grid.collection / "queries.jsonl").read_text().splitlines(True)
        Path(scratch, "queries.jsonl").write_text(
            "".join(queries[:: 2 if grid.is_on_solr else 1])
        )
        job = {
            "jobName": "truth",
            "url": url,
            "engine": "solr",
            "queries": "queries.jsonl",
            "judgements": str(grid.collection / "qrels.tsv"),
            "params": {"q": "{{query}}", "fl": "id,score", "rows": SAVED_HITS} | params,
            "grid": grid.axes,
            "metrics": [METRIC],
        }
        Path(scratch, "job.json").write_text(json.dumps(job))
        subprocess.run(
            [rufous, "run", "job.json", "--out", "out"],
            cwd=scratch,
            check=True,
            stdout=sys.stderr,
        )
        with Path(scratch, "rows.jsonl").open("w+") as rows:
            subprocess.run(
                [rufous, "export", "out", "--ids"], cwd=scratch, check=True, stdout=rows
            )
            rows.seek(0)
            yield from map(json.loads, rows)


def measure(grid: Grid, rufous: Path, file: Path) -> None:
    if grid.params is None:
        np.savez(file, **rank_all(grid.collection, grid.axes, SAVED_HITS))
        return
    settings = math.prod(grid.shape)
    docs: dict[str, int] = {}
    scores: dict[str, np.ndarray] = {}
    tops: dict[str, np.ndarray] = {}
    hit_scores: dict[str, np.ndarray] = {}
    for row in full_grid_rows(grid, grid.params, rufous):
        query, setting = row["queryId"], grid.setting(row["params"])
        if query not in scores:
            scores[query] = np.full(settings, np.nan)
            tops[query] = np.full((settings, SAVED_HITS), NO_DOCUMENT, np.int16)
            hit_scores[query] = np.zeros((settings, SAVED_HITS), np.float32)
        scores[query][setting] = row["metrics"][METRIC]
        hit_scores[query][setting, : len(row["ids"])] = row.get("scores") or []
        tops[query][setting, : len(row["ids"])] = [
            docs.setdefault(doc, len(docs)) for doc in row["ids"]
        ]
    np.savez(
        file,
        scores=np.stack(list(scores.values()), axis=1).reshape(*grid.shape, -1),
        tops=np.stack(list(tops.values()), axis=1),
        hit_scores=np.stack(list(hit_scores.values()), axis=1),
        queries=list(scores),
        docs=list(docs),
    )


def load_truth(name: str, rufous: Path, cache: Path) -> Truth:
    grid = GRIDS[name](rufous, cache)
    file = cache / f"{grid.collection.name}-{grid.fingerprint}.npz"
    if not file.exists():
        unfinished = file.with_suffix(".new.npz")
        measure(grid, rufous, unfinished)
        unfinished.rename(file)
    saved = np.load(file)
    queries = saved["queries"].tolist()
    scores = saved["scores"].reshape(-1, len(queries)).astype(float)
    assert np.isfinite(scores).all(), f"{file} lacks some scores"
    return Truth(
        grid,
        scores,
        saved["tops"],
        saved["hit_scores"],
        queries,
        saved["docs"].tolist(),
    )
