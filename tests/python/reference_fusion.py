"""Reads each source's {query: {id: score}}, and prints ranx's fusions and numpy's fit."""

import json
import os
import sys
from pathlib import Path

import numpy as np

# Compiling ranx's functions takes minutes, and the lists are short.
os.environ["NUMBA_DISABLE_JIT"] = "1"

from ranx import Run, fuse

Scores = dict[str, dict[str, float]]
METHODS = {"combsum": "sum", "combmnz": "mnz", "weighted-sum": "wsum"}
NORMS = {"min-max": "min-max", "z-score": "zmuv", "none": None}


def fitted(reference: dict[str, float], other: dict[str, float]) -> dict[str, float]:
    shared = sorted(reference.keys() & other.keys())
    line = np.polyfit([other[id] for id in shared], [reference[id] for id in shared], 1)
    return {id: float(np.polyval(line, score)) for id, score in other.items()}


def least_squares(sources: list[Scores]) -> Scores:
    merged = {query: dict(scores) for query, scores in sources[0].items()}
    for source in sources[1:]:
        for query, scores in source.items():
            for id, score in fitted(sources[0][query], scores).items():
                merged[query][id] = max(score, merged[query].get(id, score))
    return merged


def main() -> None:
    case = json.loads(Path(sys.argv[1]).read_text())
    runs = [Run(source) for source in case["sources"]]
    found = {"least-squares": least_squares(case["sources"])}
    for k in (60, 5):
        found[f"rrf {k}"] = fuse(runs, None, "rrf", {"k": k}).to_dict()
    for method, theirs in METHODS.items():
        params = {"weights": case["weights"]} if theirs == "wsum" else {}
        for name, norm in NORMS.items():
            found[f"{method} {name}"] = fuse(runs, norm, theirs, params).to_dict()
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
