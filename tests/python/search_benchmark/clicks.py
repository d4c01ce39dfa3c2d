"""How well clicks give away a document's appeal, and what a long log costs."""

import argparse
import csv
import io
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

RUFOUS = Path(os.environ["RUFOUS"]).resolve()
QUERIES, DOCUMENTS, PLACES = 100, 20, 10
VISIBILITY = 1 / np.arange(1, PLACES + 1)


def simulate(seed: int, sessions: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives each pair's appeal, and for each search and place the document and whether it was clicked.

    Each query has a usual order that has nothing to do with appeal, and that varies from search to search.
    """
    rng = np.random.default_rng(seed)
    appeal = rng.uniform(0.05, 0.95, (QUERIES, DOCUMENTS))
    noise = rng.normal(size=(sessions, QUERIES, DOCUMENTS))
    shown = np.argsort(rng.normal(size=appeal.shape) + noise, axis=2)[:, :, :PLACES]
    chances = VISIBILITY * appeal[np.arange(QUERIES)[None, :, None], shown]
    return appeal, shown, rng.random(shown.shape) < chances


def show_appeal(folder: Path, sessions: int) -> None:
    appeal, shown, clicked = simulate(0, sessions)
    session, query, place = map(np.asarray, np.indices(shown.shape))
    columns = [
        session * QUERIES + query,
        query,
        shown,
        place + 1,
        clicked,
    ]
    rows = np.stack([np.ravel(column) for column in columns], axis=1)
    header = "session,query,docid,position,clicked"
    np.savetxt(folder / "log.csv", rows, "%d", ",", header=header, comments="")
    cells = []
    for model in ["pbm", "coec"]:
        command: list[str | Path] = [
            RUFOUS,
            "clicks",
            folder / "log.csv",
            "--model",
            model,
        ]
        output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        graded = list(csv.DictReader(io.StringIO(output)))
        truth = [appeal[int(row["query"]), int(row["docid"])] for row in graded]
        cells.append(spearmanr(truth, [float(row["rating"]) for row in graded])[0])
    rates = [int(row["clicks"]) / int(row["impressions"]) for row in graded]
    cells.append(spearmanr(truth, rates)[0])
    print(
        f"| {sessions} | {len(graded)} | "
        + " | ".join(f"{cell:.3f}" for cell in cells)
        + " |"
    )


def show_memory(folder: Path, impressions: int) -> None:
    """Streams a UBI log whose events lack the query's text, so that each has to be joined."""
    _, shown, clicked = simulate(0, impressions // (QUERIES * PLACES))
    timed: list[str | Path] = [
        "time",
        "-f",
        "%U %S %M",
        "-o",
        folder / "figures",
        RUFOUS,
        "clicks",
        "/dev/stdin",
    ]
    event = '{"action_name":"%s","query_id":"%s","event_attributes":{"object":{"object_id":"%d"},"position":{"ordinal":%d}}}\n'
    with subprocess.Popen(
        timed,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as reader:
        assert reader.stdin
        for session, query in np.ndindex(shown.shape[:2]):
            search = f"{session}-{query}"
            lines = [json.dumps({"query_id": search, "user_query": f"q{query}"}) + "\n"]
            hits = zip(shown[session, query].tolist(), clicked[session, query].tolist())
            for place, (doc, is_clicked) in enumerate(hits):
                lines.append(event % ("impression", search, doc, place))
                lines.append(event % ("click", search, doc, place) * is_clicked)
            reader.stdin.writelines(lines)
    assert reader.returncode == 0
    user, system, kilobytes = map(float, (folder / "figures").read_text().split())
    print(
        f"| {shown.size + clicked.sum():,} | {user + system:.1f} | {kilobytes * 1024 / 1e6:.0f} |"
    )


def main() -> None:
    argparse.ArgumentParser(
        prog="tests/benches/search clicks", description=__doc__
    ).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(
            "| Searches a query | Pairs | pbm | coec | Click rates |\n|---|---|---|---|---|"
        )
        for sessions in [200, 1000, 5000]:
            show_appeal(Path(folder), sessions)
        print("\n| Events | CPU seconds | MB |\n|---|---|---|")
        for impressions in [1_000_000, 10_000_000]:
            show_memory(Path(folder), impressions)


if __name__ == "__main__":
    main()
