import asyncio
import os
import signal
import socket
import sys
import threading
import traceback
from collections import Counter
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest
import rufous
from rufous._service import FunctionService

QUERIES = [f"query {number}" for number in range(40)]
JOB = {
    "judgements": {query: {"7": 1} for query in QUERIES},
    "grid": {"k": [1, 2, 3, 4, 5]},
    "baseline": {"k": 1},
    "metrics": ["RR@10"],
}


def ranking(query, k):
    """The relevant document, 7, comes first only where k is 3."""
    ids = [1, 2, 3, 4]
    ids.insert(min(abs(k - 3), 4), 7)
    return ids


def scored(query, k):
    return [(str(id), 10.0 - rank) for rank, id in enumerate(ranking(query, k))]


SHAPES = {
    "ids": ranking,
    "an array": lambda query, k: np.array(ranking(query, k)),
    "a generator": lambda query, k: iter(ranking(query, k)),
    "pairs": scored,
    "NumPy's pairs": lambda query, k: [
        (np.int64(id), np.float32(score)) for id, score in scored(query, k)
    ],
    "a dict in any order": lambda query, k: dict(reversed(scored(query, k))),
    "dicts": lambda query, k: [{"doc_id": id} for id in ranking(query, k)],
    "a frame": lambda query, k: pd.DataFrame(
        scored(query, k), columns=["docno", "score"]
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_hits_may_have_any_usual_shape(shape):
    result = rufous.tune(SHAPES[shape], **JOB)
    assert result.best == rufous.Setting({"k": 3}, 1.0, {"RR@10": 1.0})
    assert result.baseline.value == pytest.approx(1 / 3)
    assert result.verdict["beatsBaseline"]


@pytest.mark.parametrize(
    "returned",
    [
        None,
        "d1",
        {"d1", "d2"},
        [1.5],
        [("d1", float("nan"))],
        [[1, 2, 3]],
        ([7, 8], [5, 4]),
    ],
)
def test_any_other_shape_is_refused(returned):
    with pytest.raises(rufous.InputError, match="the function returned"):
        rufous.tune(lambda query, k: returned, **JOB)


def test_a_plain_function_runs_on_the_callers_thread():
    threads = set()

    def search(query, k):
        threads.add(threading.current_thread())
        return ranking(query, k)

    rufous.tune(search, **JOB)
    assert threads == {threading.current_thread()}


def test_an_async_function_has_several_calls_going_even_inside_a_running_loop():
    going, two_at_once = 0, asyncio.Event()

    async def search(query, k):
        nonlocal going
        going += 1
        if going == 2:
            two_at_once.set()
        await asyncio.wait_for(two_at_once.wait(), 60)
        return ranking(query, k)

    async def as_in_a_notebook():
        return rufous.tune(search, **JOB)

    assert asyncio.run(as_in_a_notebook()).best.params == {"k": 3}


def test_the_function_gets_typed_values_columns_and_no_inactive_axis():
    calls = set()

    def search(query, tier, fuzzy, mode, slop="absent", unused=1):
        calls.add((tier, fuzzy, mode, slop))
        return ["7"]

    result = rufous.tune(
        search,
        queries=pd.DataFrame({"query": ["a {{b}}"], "tier": ["head"]}),
        judgements={"a {{b}}": {"7": 1}},
        grid={
            "fuzzy": [True],
            "mode": [None, "phrase"],
            "slop": {"values": np.array([0.5]), "when": "mode == 'phrase'"},
        },
    )
    assert calls == {("head", True, None, "absent"), ("head", True, "phrase", 0.5)}
    assert result.best.params == {"fuzzy": True, "mode": None}


def test_whole_floats_stay_floats_and_integers_integers():
    types = set()

    def search(query, k1, b, rows):
        types.add((type(k1), type(b), type(rows)))
        return ["7"]

    b = {"start": 0, "end": 1, "stepSize": 0.5}
    grid = {"k1": np.linspace(1, 2, 3), "b": b, "rows": [10, 20]}
    rufous.tune(search, judgements={"a": {"7": 1}}, grid=grid, limits=None)
    assert types == {(float, float, int)}


def test_an_axis_that_the_function_lacks_is_named_before_any_call():
    with pytest.raises(rufous.InputError, match="axis `k`, but search has no such"):

        def search(query, k1=1):
            pytest.fail("it was called")

        rufous.tune(search, **JOB)


@pytest.mark.parametrize("limits", [{}, {"concurrency": 4}])
def test_an_exception_comes_back_with_its_traceback_and_stores_no_failure(limits):
    is_broken = True

    def search(query, k):
        if is_broken and (query, k) == ("query 30", 2):
            raise KeyError("no such shard")
        return ranking(query, k)

    with pytest.raises(KeyError) as raised:
        rufous.tune(search, **JOB, limits=limits)
    shown = "".join(traceback.format_exception(raised.value))
    assert "in search" in shown and "Rufous called search('query 30', k=2)" in shown

    is_broken = False
    resumed = rufous.tune(search, **JOB, limits=limits, resume=True)
    assert (resumed.summary["scored"], resumed.summary["failed"]) == (200, 0)


def test_an_interrupt_leaves_a_run_that_resumes():
    job = JOB | {"grid": {"k": range(25)}}
    calls = Counter()
    # A process that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def search(query, k):
        calls[query, k] += 1
        if calls.total() == 990:
            os.kill(os.getpid(), signal.SIGINT)
        return ranking(query, k)

    with pytest.raises(KeyboardInterrupt):
        rufous.tune(search, **job)
    resumed = rufous.tune(search, **job, resume=True)

    assert len(calls) == 1000 and calls.total() < 1990
    whole = rufous.tune(ranking, **job)
    assert resumed.to_pandas().equals(whole.to_pandas())


def test_the_function_answers_only_its_run_and_only_while_that_lasts(monkeypatch):
    urls, statuses = [], []
    enter = FunctionService.__enter__

    def enter_and_knock(service):
        enter(service)
        urls.append(service.url)
        with pytest.raises(HTTPError) as refusal:
            build_opener(ProxyHandler({})).open(service.url, b"")
        statuses.append(refusal.value.code)
        return service

    monkeypatch.setattr(FunctionService, "__enter__", enter_and_knock)
    rufous.tune(ranking, **JOB)
    assert statuses == [401]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(urls[0].rpartition(":")[2])))


def test_a_search_keeps_to_its_budget_and_its_guardrail():
    calls = 0

    def search(query, x, y):
        nonlocal calls
        calls += 1
        # The best ranking comes with no hits at all for a few queries.
        if x >= 8 and query.endswith("0"):
            return []
        others = [f"other {rank}" for rank in range(9 - x)]
        return [*others, "7"]

    result = rufous.tune(
        search,
        **JOB
        | {"grid": {"x": range(10), "y": range(10)}, "baseline": {"x": 0, "y": 0}},
        search={"strategy": "adaptive", "budget": 1200},
        require=["Empty <= baseline"],
        min_gain=0.01,
    )
    assert result.best.params["x"] == 7
    assert calls - result.summary["repeats"] <= 1200


def test_a_function_judges_and_is_not_asked_twice():
    asked = []

    def search(query, k):
        return [{"id": id, "title": f"title {id}"} for id in ranking(query, k)]

    def grade(query, document):
        asked.append((query, document["title"]))
        return (3, "it is the one") if document["title"] == "title 7" else np.int64(0)

    job = JOB | {"judgements": None, "queries": QUERIES, "metrics": ["nDCG@5"]}
    result = rufous.tune(search, **job, show=["title"], judge=grade)
    assert result.best.params == {"k": 3}
    assert result.verdict["judgedBy"] == "model"
    assert len(asked) == len(set(asked)) == 200

    rufous.tune(search, **job, show=["title"], judge={"function": grade, "budget": 9})
    assert len(asked) == 200


def test_a_notebook_shows_a_bar(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    rufous.tune(ranking, **JOB)
    assert "█" * 24 in capsys.readouterr().err
    rufous.tune(ranking, **JOB, progress=False)
    assert "█" not in capsys.readouterr().err
