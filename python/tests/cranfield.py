"""Cranfield under bm25s."""

import json
from functools import cache
from pathlib import Path

import bm25s

FOLDER = Path(__file__).resolve().parents[3] / "shared/cranfield"


def read_lines(name: str) -> list[dict[str, str]]:
    return [json.loads(line) for line in (FOLDER / name).read_text().splitlines()]


def words(texts: list[str]) -> list[list[str]]:
    return bm25s.tokenize(texts, stopwords="en", return_ids=False, show_progress=False)


DOCUMENTS = read_lines("corpus.jsonl")
CORPUS = words([f"{it['title']} {it['text']}" for it in DOCUMENTS])
QUERIES = {it["_id"]: it["text"] for it in read_lines("queries.jsonl")}
GRADES: dict[str, dict[str, int]] = {}
for judgement in (FOLDER / "qrels.trec").read_text().splitlines():
    query_id, _, doc_id, grade = judgement.split()
    GRADES.setdefault(query_id, {})[doc_id] = int(grade)


@cache
def index(k1: float, b: float) -> bm25s.BM25:
    retriever = bm25s.BM25(k1=k1, b=b)
    retriever.index(CORPUS, show_progress=False)
    return retriever


def search(query: str, k1: float, b: float) -> list[tuple[str, float]]:
    places, scores = index(k1, b).retrieve(words([query]), k=30, show_progress=False)
    return [(DOCUMENTS[at]["_id"], score) for at, score in zip(places[0], scores[0])]


def as_run(k1: float, b: float) -> dict[str, dict[str, float]]:
    """Scores the hits by their ranks, so that pytrec_eval keeps the order of ties."""
    return {
        id: {doc: -float(rank) for rank, (doc, _) in enumerate(search(text, k1, b))}
        for id, text in QUERIES.items()
    }
