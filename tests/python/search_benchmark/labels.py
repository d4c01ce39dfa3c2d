"""How near a few labels get to the best setting, and how often an interval from them holds."""

import argparse
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
from grids import DEPTH, load_truth
from rated import Collection, equal_settings, labelling, of_truth, served, trec_dl

RUFOUS = Path(os.environ["RUFOUS"]).resolve()
SERVER = Path(os.environ["SAVED_RANKINGS"])
LABELS_PER_QUERY = [2, 5]
ROUNDS = 10
DRAWN = 100
DRAWS = 5
EQUAL_SETTINGS = 5

T = TypeVar("T")


def for_seeds(trial: Callable[[int], T], count: int) -> list[T]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(trial, range(count)))


def some_settings(collection: Collection, count: int, seed: int) -> list[int]:
    rng = np.random.default_rng(seed)
    return rng.choice(len(collection.tops), count, replace=False).tolist()


def pick_by_depth(
    collection: Collection, settings: list[int], labels: int, seed: int
) -> int:
    """Labels every setting's first hits, then their second, and counts the rest as 0."""
    ranks = collection.best_ranks(settings)
    order = ranks + np.random.default_rng(seed).random(ranks.shape)
    is_labelled = (order <= np.sort(order, axis=None)[labels - 1]) & (ranks < DEPTH)
    return settings[
        collection.means(settings, collection.grades * is_labelled).argmax()
    ]


def compare_picks(name: str, collection: Collection, count: int, seeds: int) -> None:
    def shortfalls(seed: int) -> list[list[float]]:
        settings = some_settings(collection, count, seed)
        means = dict(zip(settings, collection.means(settings, collection.grades)))
        picks = []
        with labelling(RUFOUS, collection) as job:
            job.run(url, settings)
            shutil.copytree(job.folder / "out", job.folder / "unlabelled")
            for per_query in LABELS_PER_QUERY:
                shutil.rmtree(job.folder / "out")
                shutil.copytree(job.folder / "unlabelled", job.folder / "out")
                labels = per_query * collection.queries
                for size in np.diff(np.linspace(0, labels, ROUNDS + 1).astype(int)):
                    job.label("--top", size)
                ours = int(job.leaderboard()["best"]["params"]["setting"])
                picks.append([ours, pick_by_depth(collection, settings, labels, seed)])
        best = max(means.values())
        return [[100 * (1 - means[pick] / best) for pick in both] for both in picks]

    with served(collection, SERVER) as url:
        results = np.array(for_seeds(shortfalls, seeds))
    for column, way in enumerate(["Rufous", "Pooling by depth"]):
        cells = [
            f"{np.median(short):.2f} / {np.percentile(short, 90):.2f}"
            for short in results[:, :, column].T
        ]
        print(f"| {name}, {count} settings | {way} | {' | '.join(cells)} |", flush=True)


def show_picks(arguments: argparse.Namespace) -> None:
    print(
        "| Collection | Labels chosen by | 2 a query | 5 a query |\n|---|---|---|---|"
    )
    cache = Path(os.environ["CACHE"])
    for name in ["cranfield", "catalogue"]:
        collection = of_truth(load_truth(name, RUFOUS, cache))
        compare_picks(name, collection, 100, arguments.seeds)
    compare_picks("trec-dl", trec_dl(), 24, arguments.seeds)


def show_coverage(arguments: argparse.Namespace) -> None:
    """Two random systems, no earlier label, and one draw."""
    collection = trec_dl()

    def trial(seed: int) -> tuple[bool, bool, float]:
        settings = some_settings(collection, 2, seed)
        with labelling(RUFOUS, collection) as job:
            job.run(url, settings)
            job.label("--confirm", "--top", DRAWN, "--seed", seed)
            found = job.leaderboard()["verdict"]["confirmation"]
        returned = collection.grades * (collection.best_ranks(settings) < DEPTH)
        holds = [
            found["low"]
            <= np.diff(collection.means(settings, grades))[0]
            <= found["high"]
            for grades in [returned, collection.grades]
        ]
        return holds[0], holds[1], (found["high"] - found["low"]) / 2

    with served(collection, SERVER) as url:
        of_returned, of_all, half_width = np.mean(
            for_seeds(trial, arguments.trials), axis=0
        )
    print(
        f"In {arguments.trials} trials the interval holds the gain with every returned hit judged "
        f"in {of_returned:.1%}, and that with all of the collection's judgements in {of_all:.1%}. "
        f"Its mean half-width is {half_width:.3f}."
    )


def show_false_claims(arguments: argparse.Namespace) -> None:
    collection = equal_settings()

    def first_claim(seed: int) -> int:
        with labelling(RUFOUS, collection) as job:
            job.run(url, some_settings(collection, EQUAL_SETTINGS, seed))
            job.label("--top", 2 * collection.queries)
            for draw in range(DRAWS):
                job.label("--confirm", "--top", DRAWN, "--seed", DRAWS * seed + draw)
                if job.leaderboard()["verdict"]["beatsBaseline"]:
                    return draw
        return DRAWS

    with served(collection, SERVER) as url:
        claims = np.array(for_seeds(first_claim, arguments.trials))
    print(
        f"In {arguments.trials} trials among {EQUAL_SETTINGS} equal settings a gain is claimed "
        f"after the first draw in {np.mean(claims == 0):.1%}, "
        f"and within {DRAWS} draws in {np.mean(claims < DRAWS):.1%}."
    )


PARTS = {"picks": show_picks, "coverage": show_coverage, "claims": show_false_claims}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tests/benches/search labels", description=__doc__
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seeds", type=int, default=20, help="for the picks")
    parser.add_argument("--trials", type=int, default=1000, help="for the intervals")
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
