"""Other optimisers, replayed on a truth's scores. They pay once for each (query, setting) pair.

None of them knows its budget, so one replay gives the pick for every budget up to its own.
"""

import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from grids import Truth

# Optuna repeats settings, which is free here. A study that does nothing else has ended.
MOST_IDLE_TRIALS = 100
# A test after every query would take hours, above all up to 13, where scipy tries every sign.
TESTED_AFTER = {5, 14, 20, 28, 40, 56, 80, 112, 160}

# The requests spent so far, and the best of the settings that were tried on every query.
Step = tuple[int, int]


def random_search(truth: Truth, seed: int) -> Iterator[Step]:
    means = truth.scores.mean(axis=1)
    order = np.random.default_rng(seed).permutation(len(means))
    for tried in range(1, len(order) + 1):
        yield tried * len(truth.queries), int(order[means[order[:tried]].argmax()])


def suggest(trial: optuna.Trial, truth: Truth) -> int:
    places = [
        values.index(trial.suggest_categorical(name, values))
        if isinstance(values[0], str)
        else trial.suggest_int(name, 0, len(values) - 1)
        for name, values in truth.grid.axes.items()
    ]
    return int(np.ravel_multi_index(places, truth.grid.shape))


def ask_until_pruned(
    trial: optuna.Trial, scores: np.ndarray, order: np.ndarray
) -> np.ndarray:
    for count, query in enumerate(order, 1):
        trial.report(scores[query], int(query))
        if count in TESTED_AFTER and trial.should_prune():
            return order[:count]
    return order


def tpe(truth: Truth, seed: int, *, prunes: bool) -> Iterator[Step]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.WilcoxonPruner(),
    )
    rng = np.random.default_rng(seed)
    means = truth.scores.mean(axis=1)
    is_paid = np.zeros(truth.scores.shape, bool)
    complete: list[int] = []
    spent = idle = 0
    while idle < MOST_IDLE_TRIALS:
        trial = study.ask()
        setting = suggest(trial, truth)
        asked = rng.permutation(len(truth.queries))
        if prunes and setting not in complete:
            asked = ask_until_pruned(trial, truth.scores[setting], asked)
        cost = int((~is_paid[setting, asked]).sum())
        is_paid[setting, asked] = True
        spent, idle = spent + cost, 0 if cost else idle + 1
        if len(asked) == len(truth.queries):
            complete.append(setting)
            study.tell(trial, means[setting])
        else:
            # As Optuna's manual advises, the sampler learns a pruned trial's mean so far.
            study.tell(trial, truth.scores[setting, asked].mean())
        yield spent, complete[means[complete].argmax()]


BASELINES: dict[str, Callable[[Truth, int], Iterator[Step]]] = {
    "random": random_search,
    "tpe": partial(tpe, prunes=False),
    "tpe-wilcoxon": partial(tpe, prunes=True),
}


def baseline_picks(
    name: str, truth: Truth, seed: int, budgets: list[int], cache: Path
) -> list[int]:
    file = (
        cache
        / f"{name}-{truth.grid.collection.name}-{truth.grid.fingerprint}-{seed}.json"
    )
    saved: dict[str, Any] = (
        json.loads(file.read_text()) if file.exists() else {"budget": 0}
    )
    if saved["budget"] < max(budgets):
        steps = takewhile(
            lambda step: step[0] <= max(budgets), BASELINES[name](truth, seed)
        )
        saved = {"budget": max(budgets), "steps": list(steps)}
        file.write_text(json.dumps(saved))
    return [
        [pick for spent, pick in saved["steps"] if spent <= budget][-1]
        for budget in budgets
    ]
