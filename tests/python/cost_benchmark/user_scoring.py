"""Scores a run with pytrec_eval: user_scoring.py QRELS RUN. Prints the mean nDCG@10."""

import sys

import pytrec_eval

with open(sys.argv[1]) as qrels, open(sys.argv[2]) as run:
    evaluator = pytrec_eval.RelevanceEvaluator(
        pytrec_eval.parse_qrel(qrels), {"ndcg_cut.10", "P.10", "recip_rank", "map"}
    )
    scores = evaluator.evaluate(pytrec_eval.parse_run(run))
print(sum(query["ndcg_cut_10"] for query in scores.values()) / len(scores))
