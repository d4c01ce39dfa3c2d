"""Ranks a collection by BM25F under every setting of a grid, with no search service."""

import csv
import itertools
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

FIELDS = ["title", "text"]


def terms(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())


def read_lines(file: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def rank_all(
    collection: Path, axes: dict[str, list[float]], depth: int
) -> dict[str, Any]:
    """The axes are the two fields' boosts, `k1`, `b`, and the power that the IDF is raised to."""
    documents = read_lines(collection / "corpus.jsonl")
    ids = [document["_id"] for document in documents]
    counts = [[Counter(terms(it[field])) for it in documents] for field in FIELDS]
    lengths = np.array([[it.total() for it in field] for field in counts], np.float32)
    lengths = np.maximum(lengths, 1) / lengths.mean(axis=1, keepdims=True)
    grades: dict[str, np.ndarray] = {}
    with (collection / "qrels.tsv").open() as file:
        for name, document, grade in list(csv.reader(file, delimiter="\t"))[1:]:
            grades.setdefault(name, np.zeros(len(ids)))[ids.index(document)] = max(
                0, int(grade)
            )
    queries = [
        it for it in read_lines(collection / "queries.jsonl") if it["_id"] in grades
    ]
    discounts = 1 / np.log2(np.arange(10) + 2)
    tops, hit_scores, scores = [], [], []
    for query in queries:
        own = sorted(set(terms(query["text"])))
        frequency = np.array(
            [[[it[term] for it in field] for term in own] for field in counts],
            np.float32,
        )
        found_in = frequency.any(axis=0).sum(axis=1)
        idf = np.log(1 + (len(ids) - found_in + 0.5) / (found_in + 0.5))
        idfs = np.array([idf**power for power in axes["idf"]], np.float32)
        by_setting = []
        for title, text, k1, b in itertools.product(
            *(axes[it] for it in [*FIELDS, "k1", "b"])
        ):
            norms = 1 - b + b * lengths
            weighted = title * frequency[0] / norms[0] + text * frequency[1] / norms[1]
            by_setting.append(idfs @ (weighted / (weighted + k1)))
        of_documents = np.concatenate(by_setting)
        top = np.argsort(-of_documents, axis=1, kind="stable")[:, :depth]
        gains = grades[query["_id"]]
        tops.append(top.astype(np.int16))
        hit_scores.append(np.take_along_axis(of_documents, top, axis=1))
        scores.append(
            gains[top[:, :10]] @ discounts / (np.sort(gains)[::-1][:10] @ discounts)
        )
    return {
        "scores": np.stack(scores, axis=1),
        "tops": np.stack(tops, axis=1),
        "hit_scores": np.stack(hit_scores, axis=1),
        "queries": [query["_id"] for query in queries],
        "docs": ids,
    }
