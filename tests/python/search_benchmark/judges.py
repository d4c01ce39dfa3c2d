"""How far a model's verdict holds, alone and once people have checked it."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from grids import DEPTH, METRIC, SHARED, load_truth
from labels import DRAWN, RUFOUS, SERVER, for_seeds, some_settings
from main import regrets
from mock_judge import judging
from product import product_on
from rated import equal_settings, labelling, served, trec_dl

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def with_judge(url: str, model: str) -> dict[str, object]:
    judge = {"url": url, "model": model, "limits": {"concurrency": 32}}
    return {"show": {"title": "{{id}}"}, "judge": judge}


def show_coverage(arguments: argparse.Namespace) -> None:
    """Two random systems, all of whose hits the model grades, and one draw for people."""
    people = trec_dl()
    models = {model: trec_dl(model).grades for model in ["gpt-4o", "llama-3.2"]}

    def trial(model: str, seed: int) -> list[float]:
        settings = some_settings(people, 2, seed)
        with labelling(RUFOUS, people) as job:
            job.run(url, settings, **with_judge(judge, model))
            after = f"setting={settings[1]}"
            compared = job.command("compare", "out", "--after", after, "--json")
            alone = json.loads(compared)["metrics"][0]["tests"]["interval"]
            job.label("--confirm", "--top", DRAWN, "--seed", seed)
            drawn = job.leaderboard()["verdict"]["confirmation"]
        returned = people.grades * (people.best_ranks(settings) < DEPTH)
        truth = np.diff(people.means(settings, returned))[0]
        intervals = [alone, [drawn["low"], drawn["high"]]]
        return [
            x
            for low, high in intervals
            for x in [low <= truth <= high, (high - low) / 2]
        ]

    print("| Labels | Holds people's gain | Half-width |\n|---|---|---|")
    with (
        served(people, SERVER) as url,
        judging(lambda model, query, doc: int(models[model][query, doc])) as judge,
    ):
        for model in models:
            means = np.mean(for_seeds(partial(trial, model), arguments.trials), axis=0)
            print(f"| {model} alone | {means[0]:.1%} | {means[1]:.3f} |")
            print(
                f"| {model}, and {DRAWN} by people | {means[2]:.1%} | {means[3]:.3f} |",
                flush=True,
            )


def show_false_claims(arguments: argparse.Namespace) -> None:
    """Two equal settings, and a judge that gives the hits of one a grade more."""
    collection = equal_settings()

    def grade(favourite: str, query: int, doc: int) -> int:
        is_favoured = doc in collection.tops[int(favourite), query].tolist()
        return min(3, int(collection.grades[query, doc]) + is_favoured)

    def trial(seed: int) -> list[bool]:
        settings = some_settings(collection, 2, seed)
        with labelling(RUFOUS, collection) as job:
            alone = job.run(url, settings, **with_judge(judge, str(settings[1])))[
                "leaderboard"
            ]
            job.label("--confirm", "--top", DRAWN, "--seed", seed)
            return [
                board["verdict"]["beatsBaseline"]
                for board in [alone, job.leaderboard()]
            ]

    with served(collection, SERVER) as url, judging(grade) as judge:
        alone, checked = np.mean(for_seeds(trial, arguments.trials), axis=0)
    print(
        f"In {arguments.trials} trials the model alone claims a gain in {alone:.1%}, "
        f"and after a draw of {DRAWN} by people a gain is claimed in {checked:.1%}."
    )


def show_steering(arguments: argparse.Namespace) -> None:
    """A search with no judgement file, whose judge knows Cranfield's grades."""
    truth = load_truth("cranfield", RUFOUS, Path(os.environ["CACHE"]))
    grades = {(query, doc): int(grade) for query, doc, grade in truth.judgements()}

    def grade(_: str, query: int, doc: int) -> int:
        return max(0, grades.get((truth.queries[query], truth.docs[doc]), 0))

    with product_on(truth, RUFOUS, SERVER) as product, judging(grade) as url:
        judge = {"url": url, "model": "exact", "budget": arguments.budget}
        fields = with_judge(url, "exact") | {"judge": judge, "judgements": None}
        picks = [
            product.search("adaptive", truth.scores.size // 400, seed, **fields).pick
            for seed in range(arguments.seeds)
        ]
    print(
        f"Percent short of the best, with {arguments.budget} labels: {regrets(truth, picks)}"
    )


def start_reranker() -> tuple[subprocess.Popen[bytes], str]:
    from huggingface_hub import snapshot_download

    files = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = snapshot_download(
        CROSS_ENCODER,
        allow_patterns=files,
        local_dir=Path(os.environ["CACHE"], "cross-encoder"),
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, "-B", SHARED / "rerank_server.py", folder, str(port)],
        stderr=subprocess.DEVNULL,
    )
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return server, f"http://127.0.0.1:{port}"
        time.sleep(0.2)
    sys.exit("the reranker did not start")


def show_reranker(arguments: argparse.Namespace) -> None:
    """One run on a real OpenSearch with a real cross-encoder, scored by Cranfield's judgements."""
    if "RUFOUS_TEST_OPENSEARCH" not in os.environ:
        sys.exit("this part needs OpenSearch: put `tests/real-services --for` in front")
    cranfield = SHARED / "cranfield"
    server, judge = start_reranker()
    match = {
        "query": "{{query}}",
        "fields": ["title^{{title}}", "text"],
        "tie_breaker": "{{tie}}",
    }
    job = {
        "jobName": "reranked",
        "url": os.environ["RUFOUS_TEST_OPENSEARCH"] + "/cranfield/_search",
        "engine": "opensearch",
        "queries": str(cranfield / "queries.jsonl"),
        "show": ["title", "text"],
        "judge": {"url": judge, "api": "rerank", "budget": arguments.budget},
        "body": {"query": {"multi_match": match}},
        "grid": {"title": [0, 0.5, 1, 2, 5], "tie": [0, 0.3, 1]},
        "baseline": {"title": 1, "tie": 0},
        "metrics": [METRIC],
    }

    def rufous(*words: object) -> Any:
        return json.loads(
            subprocess.check_output([RUFOUS, *map(str, words), "--json"], cwd=folder)
        )

    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "job.json").write_text(json.dumps(job))
            report = rufous("run", "job.json", "--out", "model")
            del job["judge"]
            Path(folder, "job.json").write_text(
                json.dumps(job | {"judgements": str(cranfield / "qrels.tsv")})
            )
            rufous("run", "job.json", "--out", "people")
            truth = rufous("best", "people", "--top", 15)
    finally:
        server.kill()
    board = report["leaderboard"]
    pick = next(row for row in truth["top"] if row["params"] == board["best"]["params"])
    print(
        f"{report['judge']['graded']} grades in {report['seconds']:.0f} s. By the model: {board['verdict']['gain']}"
    )
    for name, row in [
        ("The model's pick", pick),
        ("The baseline", truth["baseline"]),
        ("The best", truth["best"]),
    ]:
        print(f"| {name} | {row['params']} | {row['rank']} | {row['value']:.4f} |")


PARTS = {
    "steering": show_steering,
    "coverage": show_coverage,
    "claims": show_false_claims,
    "reranker": show_reranker,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tests/benches/search judges", description=__doc__
    )
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=["coverage", "claims"]
    )
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument(
        "--budget", type=int, default=2000, help="for the reranker, and for steering"
    )
    parser.add_argument("--seeds", type=int, default=10, help="for steering")
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
