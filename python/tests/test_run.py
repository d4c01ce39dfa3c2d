import json
from pathlib import Path

import ir_datasets
import ir_measures
import numpy as np
import pandas as pd
import pytest
import ranx
import rufous

QUERIES = {"q1": "oak desk", "q2": "lamp"}
GRADES = {"q1": {"007": 2, "d5": 0}, "q2": {"d4": 1}}
TRIPLES = [(query, id, it) for query in GRADES for id, it in GRADES[query].items()]


def assert_the_title_wins(result):
    assert result.best == rufous.Setting({"title": 10}, 1.0, {"P@1": 1.0})
    assert result.baseline.params == {"title": 0.1}
    assert result.baseline.value == 0.5


def local_dataset():
    Path("queries.tsv").write_text("".join(f"{k}\t{v}\n" for k, v in QUERIES.items()))
    Path("qrels").write_text("".join(f"{q} 0 {d} {g}\n" for q, d, g in TRIPLES))
    return ir_datasets.create_dataset(queries_tsv="queries.tsv", qrels_trec="qrels")


JUDGEMENTS = {
    "dict": lambda: GRADES,
    "dict of NumPy's numbers": lambda: {
        np.str_(query): {id: np.int64(it) for id, it in grades.items()}
        for query, grades in GRADES.items()
    },
    "ir_measures' frame": lambda: pd.DataFrame(
        TRIPLES, columns=["query_id", "doc_id", "relevance"]
    ),
    "PyTerrier's frame": lambda: pd.DataFrame(
        TRIPLES, columns=["qid", "docno", "label"]
    ),
    "frame with an index": lambda: pd.DataFrame(
        TRIPLES, columns=["qid", "docno", "label"]
    ).set_index(["qid", "docno"]),
    "ir_measures' generator": lambda: (ir_measures.Qrel(*it) for it in TRIPLES),
    "ranx": lambda: ranx.Qrels(GRADES),
    "ranx' frame": lambda: ranx.Qrels(GRADES).to_dataframe(),
    "ir_datasets": local_dataset,
}
QUERY_SHAPES = {
    "frame": lambda: pd.DataFrame(QUERIES.items(), columns=["qid", "query"]),
    "series": lambda: pd.Series(QUERIES).rename_axis("qid"),
    "ir_datasets": local_dataset,
    "ir_datasets' iterator": lambda: local_dataset().queries_iter(),
}


@pytest.mark.parametrize("shape", JUDGEMENTS)
def test_judgements_are_taken_as_users_hold_them(job, shape):
    judgements = JUDGEMENTS[shape]()
    assert_the_title_wins(rufous.run(job, queries=QUERIES, judgements=judgements))


@pytest.mark.parametrize("shape", QUERY_SHAPES)
def test_queries_are_taken_as_users_hold_them(job, shape):
    queries = QUERY_SHAPES[shape]()
    assert_the_title_wins(rufous.run(job, queries=queries, judgements=GRADES))


def test_ir_measures_name_the_metrics(job):
    metrics = [ir_measures.P @ 1, ir_measures.nDCG @ 10]
    result = rufous.run(job, queries=QUERIES, judgements=GRADES, metrics=metrics)
    assert list(result.best.metrics) == ["P@1", "nDCG@10"]


def test_a_dicts_paths_start_at_the_working_folder_and_a_files_at_its_own(job):
    Path("grades.json").write_text(json.dumps(GRADES))
    assert_the_title_wins(rufous.run(job, queries=QUERIES, judgements="grades.json"))

    Path("jobs").mkdir()
    Path("jobs/queries.json").write_text(json.dumps(QUERIES))
    Path("jobs/job.hjson").write_text(json.dumps(job | {"queries": "queries.json"}))
    assert_the_title_wins(rufous.run("jobs/job.hjson", judgements="grades.json"))
    assert_the_title_wins(rufous.run(Path("jobs/job.hjson"), judgements=GRADES))


def test_frames_keep_types_and_the_queries_columns(job):
    queries = pd.DataFrame(
        {"id": list(QUERIES), "text": QUERIES.values(), "tier": ["head", "tail"]}
    )
    result = rufous.run(job, queries=queries, judgements=GRADES)

    rows = result.to_pandas(rankings=True)
    assert rows[["queryId", "title", "P@1", "tier"]].values.tolist() == [
        ["q1", 0.1, 0, "head"],
        ["q1", 10, 1, "head"],
        ["q2", 0.1, 1, "tail"],
        ["q2", 10, 1, "tail"],
    ]
    assert rows["ids"][1][0] == "007"
    assert result.leaderboard()[["rank", "title", "P@1"]].values.tolist() == [
        [1, 10, 1],
        [2, 0.1, 0.5],
    ]


def test_a_gate_that_fails_is_an_answer_and_no_exception(job):
    result = rufous.run(job, queries=QUERIES, judgements=GRADES)
    better = result.compare(fail_if="drop > 0.1")
    assert better.passed and better.to_pandas()["gain"].tolist() == [0.5]
    assert better.changes()["query"].tolist() == ["oak desk"]
    worse = result.compare(before={"title": 10}, after="baseline", fail_if="drop > 0.1")
    assert not worse.passed


def test_an_opened_result_stays_with_its_run(job):
    rufous.run(job, queries=QUERIES, judgements=GRADES, out="runs")
    first = rufous.open("runs/shop")
    second = rufous.run(job, queries=QUERIES, judgements={"q1": {"d5": 1}}, out="runs")

    assert_the_title_wins(first)
    assert second.best.params == {"title": 0.1}
    assert first.rescore(metrics="P@2").best.metrics == {"P@2": 0.5}


def test_labels_go_from_a_frame_to_a_verdict(job):
    result = rufous.run(job, queries=list(QUERIES.values()), show=["title"])
    with pytest.raises(rufous.InputError, match="no judgements"):
        _ = result.best

    sheet = result.unjudged()
    assert "007" in sheet["docid"].tolist()
    sheet["rating"] = sheet["title"].isin(["oak desk", "desk lamp"]) * 3
    judged = result.add_judgements(sheet, by="rule", kind="model")
    assert judged.best.params == {"title": 10}


def test_the_report_stays_inside_its_frame(job):
    queries = QUERIES | {"q1": 'oak desk "><script>'}
    result = rufous.run(job, queries=queries, judgements=GRADES)
    inline = result._repr_html_()
    assert inline.count("<") == 2 and inline.count('"') == 8
    assert result.report("report.html") == Path("report.html").read_text()


def test_a_job_runs_on_a_server(job, server, monkeypatch):
    result = rufous.run(job, queries=QUERIES, judgements=GRADES, server=server)
    assert_the_title_wins(result)
    assert len(result.to_pandas()) == 4
    assert "<html" in result.report()
    assert_the_title_wins(rufous.open("shop@0001", server=server))
    with pytest.raises(rufous.InputError, match="on a server"):
        result.compare()

    monkeypatch.setenv("RUFOUS_API_TOKEN", "another")
    with pytest.raises(rufous.InputError, match="token"):
        result.leaderboard()


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"metrics": ["nDGC@10"]}, "nDGC@10"),
        ({"basline": {"title": 1}}, "basline"),
        ({"judgements": "missing.csv"}, "missing.csv"),
        ({"judgements": pd.DataFrame({"a": [1], "b": [2]})}, "`judgements`"),
        ({"judgements": 7}, "cannot be read from"),
        ({"grid": {"title": [float("nan")]}}, "the job"),
    ],
)
def test_a_mistake_is_an_exception_with_its_fix(job, fields, problem):
    with pytest.raises(rufous.InputError, match=problem) as raised:
        rufous.run(job, **{"queries": QUERIES, "judgements": GRADES} | fields)
    assert "did you mean" in raised.value.problem or raised.value.fix
    assert ".json" not in str(raised.value)
    assert not Path("rufous-results/shop").exists()
