"""How far each search's pick falls short of a grid's best setting, as Markdown tables."""

import argparse
import os
from pathlib import Path

import numpy as np
from baselines import BASELINES, baseline_picks
from grids import GRIDS, METRIC, Truth, load_truth
from product import Outcome, product_on

STRATEGIES = ["rufous-adaptive", "rufous-random", *BASELINES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/benches/search", description=__doc__)
    parser.add_argument(
        "--grids", nargs="+", choices=GRIDS, default=["cranfield", "catalogue"]
    )
    parser.add_argument(
        "--strategies",
        nargs="+",
        choices=STRATEGIES,
        default=["rufous-adaptive", *BASELINES],
    )
    parser.add_argument(
        "--budgets",
        nargs="+",
        type=float,
        default=[0.25, 0.5, 1, 2, 5],
        help="in percent of the grid's requests; with 0, Rufous gets none",
    )
    parser.add_argument("--seeds", type=int, default=20, help="how many")
    parser.add_argument("--first-seed", type=int, default=0)
    return parser.parse_args()


def regrets(truth: Truth, picks: list[int]) -> str:
    median, high = np.percentile([truth.regret(pick) for pick in picks], [50, 90])
    return f"{median:.2f} / {high:.2f}"


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(name: str, truth: Truth) -> None:
    means = truth.scores.mean(axis=1)
    print(
        f"\n{name}: {len(means):,} settings, {len(truth.queries)} queries. "
        f"The best mean {METRIC} is {means.max():.4f}, the median {np.median(means):.4f}, "
        f"and {(means >= 0.99 * means.max()).sum()} settings lie within 1% of the best.\n"
    )


def print_stopping(truth: Truth, runs: list[Outcome]) -> None:
    means = truth.scores.mean(axis=1)
    baseline = truth.grid.setting(
        {name: str(it) for name, it in truth.grid.baseline.items()}
    )
    near = sum(means.max() - means[run.pick] <= 0.01 * means[baseline] for run in runs)
    requests = np.median([run.requests for run in runs])
    print(
        f"Without a budget, {near} of {len(runs)} picks are within minGain, for a median of {requests:,.0f} requests: {requests / truth.scores.size:.2%}."
    )


def main() -> None:
    arguments = parse_arguments()
    rufous, server, cache = (
        Path(os.environ[name]).resolve()
        for name in ["RUFOUS", "SAVED_RANKINGS", "CACHE"]
    )
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print(
        f"Percent short of the best mean: median / 90th percentile of {len(seeds)} seeds."
    )
    for name in arguments.grids:
        truth = load_truth(name, rufous, cache)
        budgets = [int(truth.scores.size * share / 100) for share in arguments.budgets]
        print_heading(name, truth)
        print_row(
            [
                "Budget",
                *(
                    f"{share:g}% ({budget:,})"
                    for share, budget in zip(arguments.budgets, budgets)
                ),
            ]
        )
        print_row(["---"] * (1 + len(budgets)))
        for strategy in arguments.strategies:
            if strategy in BASELINES:
                by_seed = [
                    baseline_picks(strategy, truth, seed, budgets, cache)
                    for seed in seeds
                ]
                print_row(
                    [
                        strategy,
                        *(regrets(truth, list(picks)) for picks in zip(*by_seed)),
                    ]
                )
                continue
            with product_on(truth, rufous, server) as product:
                own_name = strategy.removeprefix("rufous-")
                by_budget = [
                    [product.search(own_name, budget or None, seed) for seed in seeds]
                    for budget in budgets
                ]
            print_row(
                [
                    strategy,
                    *(regrets(truth, [run.pick for run in runs]) for runs in by_budget),
                ]
            )
            if 0 in budgets:
                print_stopping(truth, by_budget[budgets.index(0)])
            cpu = [
                sum(run.cpu_seconds for run in runs) / sum(run.requests for run in runs)
                for runs in by_budget
            ]
            print_row(
                [
                    "its CPU per request, ms",
                    *(f"{1000 * seconds:.2f}" for seconds in cpu),
                ]
            )


if __name__ == "__main__":
    main()
