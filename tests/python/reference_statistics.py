"""Reads a JSON list of {before, after} scores, and prints scipy's paired tests of each."""

import json
import sys

import numpy as np
from scipy import stats


def randomisation(differences):
    moved = differences[differences != 0]
    return stats.permutation_test(
        (moved,),
        np.sum,
        permutation_type="samples",
        n_resamples=np.inf if len(moved) <= 20 else 5000,
        batch=1000,
        rng=1,
    ).pvalue


def tests(before, after):
    result = stats.ttest_rel(after, before)
    return {
        "t": result.statistic,
        "p": result.pvalue,
        "degreesOfFreedom": float(result.df),
        "interval": list(result.confidence_interval(0.95)),
        "randomisation": randomisation(np.subtract(after, before)),
    }


if __name__ == "__main__":
    json.dump([tests(**case) for case in json.load(sys.stdin)], sys.stdout)
