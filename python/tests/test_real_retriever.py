from pathlib import Path

import cranfield
import nbformat
import pytest
import pytrec_eval
import rufous
from nbclient import NotebookClient

MEASURES = {"nDCG@10": "ndcg_cut_10", "P@10": "P_10", "AP@30": "map_cut_30"}


def test_bm25s_on_cranfield_scores_as_pytrec_eval_does():
    result = rufous.tune(
        cranfield.search,
        queries=cranfield.QUERIES,
        judgements=cranfield.GRADES,
        grid={"k1": [0.6, 1.2, 3.0], "b": [0.3, 0.75]},
        baseline={"k1": 1.2, "b": 0.75},
        metrics=list(MEASURES),
    )

    evaluator = pytrec_eval.RelevanceEvaluator(cranfield.GRADES, MEASURES.values())
    means = {}
    for (k1, b), rows in result.to_pandas().groupby(["k1", "b"]):
        expected = evaluator.evaluate(cranfield.as_run(k1, b))
        assert len(rows) == len(expected) == 225
        for ours, theirs in MEASURES.items():
            assert dict(zip(rows["queryId"], rows[ours])) == pytest.approx(
                {id: scores[theirs] for id, scores in expected.items()}, abs=1e-12
            )
        means[k1, b] = sum(it["ndcg_cut_10"] for it in expected.values()) / 225
    assert len(means) == 6
    assert tuple(result.best.params.values()) == max(means, key=means.get)


def test_the_example_notebook_runs_from_top_to_bottom():
    file = Path(__file__).parents[2] / "examples/python/tuning.ipynb"
    notebook = NotebookClient(nbformat.read(file, 4), timeout=600).execute()
    outputs = [it for cell in notebook.cells for it in cell.get("outputs", [])]
    assert any("<iframe" in it.get("data", {}).get("text/html", "") for it in outputs)
    assert any("█" in it.get("text", "") for it in outputs)
