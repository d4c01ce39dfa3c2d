"""How many calls of a Python retriever it takes to tune `k1` and `b`: `rufous.tune` beside Optuna."""

import argparse
import itertools
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytrec_eval
from baselines import BASELINES
from grids import Grid, Truth

PACKAGE = Path(__file__).resolve().parents[3] / "python"
sys.path += [str(PACKAGE), str(PACKAGE / "tests")]

import cranfield
import rufous

AXES = {
    "k1": [round(0.4 * step, 1) for step in range(1, 21)],
    "b": [round(0.1 * step, 1) for step in range(11)],
}
BASELINE = {"k1": 1.2, "b": 0.8}
SETTINGS = list(itertools.product(*AXES.values()))


def whole_grid() -> Truth:
    evaluator = pytrec_eval.RelevanceEvaluator(cranfield.GRADES, ["ndcg_cut_10"])
    runs = (evaluator.evaluate(cranfield.as_run(*setting)) for setting in SETTINGS)
    scores = [[run[id]["ndcg_cut_10"] for id in cranfield.QUERIES] for run in runs]
    grid, no_hits = Grid(AXES, BASELINE, cranfield.FOLDER), np.empty(0)
    return Truth(grid, np.array(scores), no_hits, no_hits, list(cranfield.QUERIES), [])


def tuned(seed: int) -> tuple[int, int]:
    """Returns the calls that a search without a budget makes, and its pick."""
    calls = 0

    def search(query: str, k1: float, b: float) -> list[tuple[str, float]]:
        nonlocal calls
        calls += 1
        return cranfield.search(query, k1, b)

    with tempfile.TemporaryDirectory() as out:
        best = rufous.tune(
            search,
            queries=cranfield.QUERIES,
            judgements=cranfield.GRADES,
            grid=AXES,
            baseline=BASELINE,
            search={"strategy": "adaptive", "seed": seed, "holdout": 0},
            out=out,
            progress=False,
        ).best
    return calls, SETTINGS.index((best.params["k1"], best.params["b"]))


def spread(values: list[float] | list[int], digits: int) -> str:
    median, high = np.percentile(values, [50, 90])
    return f"{median:,.{digits}f} / {high:,.{digits}f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tests/benches/search retriever", description=__doc__
    )
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    cranfield.search = cache(cranfield.search)
    truth = whole_grid()
    baseline = truth.regret(SETTINGS.index((BASELINE["k1"], BASELINE["b"])))
    print(
        f"The grid has {truth.scores.size:,} calls. The baseline is {baseline:.2f}% short."
    )

    calls, picks = zip(*map(tuned, seeds))
    shortfalls = [truth.regret(pick) for pick in picks]
    print(
        "| Median / 90th percentile | Calls | Percent short | Calls to get as near as Rufous's median |"
    )
    print("|---|---|---|---|")
    print(f"| `rufous.tune` | {spread(list(calls), 0)} | {spread(shortfalls, 2)} | |")
    for name in ["tpe", "random"]:
        short, needed = [], []
        for seed in seeds:
            steps = list(BASELINES[name](truth, seed))
            short.append(
                truth.regret([it for spent, it in steps if spent <= calls[seed]][-1])
            )
            near = [
                spent
                for spent, it in steps
                if truth.regret(it) <= np.median(shortfalls)
            ]
            needed.append(min(near, default=truth.scores.size))
        print(f"| {name} | the same | {spread(short, 2)} | {spread(needed, 0)} |")


if __name__ == "__main__":
    main()
