"""How well a search tunes ten weights that must sum to 1, beside random search with more requests."""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from labels import RUFOUS, for_seeds
from loopback import answering

QUERIES, DOCUMENTS, DEPTH, STEPS = 50, 60, 10, 10
NAMES = [f"w{axis}" for axis in range(10)]
DISCOUNTS = 1 / np.log2(np.arange(DEPTH) + 2)


class Shop:
    """Ranks by a weighted sum of ten signals, of which relevance is a noisy mixture."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.signals = rng.normal(size=(QUERIES, DOCUMENTS, len(NAMES)))
        worth = self.signals @ rng.dirichlet(np.full(len(NAMES), 0.5))
        worth += 0.5 * worth.std() * rng.normal(size=worth.shape)
        self.grades = np.digitize(worth, np.quantile(worth, [0.7, 0.85, 0.95]))

    def answer(self, request: Any) -> object:
        weights = np.array(request["weights"])
        assert abs(weights.sum() - 1) < 1e-9, weights
        scores = self.signals[int(request["query"][1:])] @ weights
        return np.argsort(-scores)[:DEPTH].tolist()

    def best_mean(self) -> float:
        """Scores every allowed setting."""
        slots = STEPS + len(NAMES) - 1
        cuts = np.array(list(itertools.combinations(range(slots), len(NAMES) - 1)))
        weights = (np.diff(cuts, prepend=-1, append=slots) - 1) / STEPS
        totals = np.zeros(len(weights))
        for signals, grades in zip(self.signals, self.grades):
            tops = np.argsort(-(weights @ signals.T))[:, :DEPTH]
            totals += (
                grades[tops] @ DISCOUNTS / (np.sort(grades)[::-1][:DEPTH] @ DISCOUNTS)
            )
        return float(totals.max() / QUERIES)

    def pick(self, url: str, strategy: str, budget: int, seed: int) -> float:
        job = {
            "jobName": "weights",
            "url": url,
            "ids": "$[*]",
            "queries": [f"q{query}" for query in range(QUERIES)],
            "judgements": "qrels",
            "body": {
                "query": "{{query}}",
                "weights": ["{{" + name + "}}" for name in NAMES],
            },
            "grid": {
                name: {"start": 0, "end": 1, "stepSize": 1 / STEPS} for name in NAMES
            },
            "where": " + ".join(NAMES) + " == 1",
            "baseline": dict.fromkeys(NAMES, 0.1),
            "metrics": f"nDCG@{DEPTH}",
            "search": {
                "strategy": strategy,
                "budget": budget,
                "seed": seed,
                "holdout": 0,
            },
        }
        qrels = [
            f"q{q} 0 {d} {grade}\n" for (q, d), grade in np.ndenumerate(self.grades)
        ]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "qrels").write_text("".join(qrels))
            Path(folder, "job.json").write_text(json.dumps(job))
            command: list[str | Path] = [RUFOUS, "run", "job.json", "--json"]
            output = subprocess.check_output(
                command, cwd=folder, stderr=subprocess.DEVNULL
            )
        return float(json.loads(output)["leaderboard"]["best"]["value"])


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tests/benches/search weights", description=__doc__
    )
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--budget", type=int, default=1000)
    arguments = parser.parse_args()
    searches = [("adaptive", arguments.budget), ("random", 4 * arguments.budget)]

    def trial(seed: int) -> list[float]:
        shop = Shop(seed)
        with answering(shop.answer) as url:
            picks = np.array([shop.pick(url, *search, seed) for search in searches])
        return list(100 * (1 - picks / shop.best_mean()))

    shortfalls = np.array(for_seeds(trial, arguments.seeds))
    print(
        "| Strategy | Requests | % short of the best: median | Worst |\n|---|---|---|---|"
    )
    for (strategy, budget), own in zip(searches, shortfalls.T):
        print(f"| {strategy} | {budget} | {np.median(own):.2f} | {own.max():.2f} |")
    wins = (shortfalls[:, 0] < shortfalls[:, 1]).sum()
    print(f"Adaptive search is better in {wins} of {arguments.seeds} seeds.")


if __name__ == "__main__":
    main()
