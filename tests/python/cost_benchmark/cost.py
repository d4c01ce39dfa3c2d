"""What Rufous costs in CPU and memory beside other clients, as Markdown tables."""

import argparse
import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from console_pages import pages, seconds_to_show, wait_for_overviews
from judging import time_judging
from measure import Cost, measure
from solr import PRODUCTS, product_id, serving, words

HERE = Path(__file__).parent
BUILT = Path(os.environ["BUILT"]).resolve()
RUFOUS = BUILT / "rufous"
METRICS = ["nDCG@10", "P@10", "RR", "AP"]
CONCURRENCY = 32
SHOW = {"title": "title", "text": "description", "brand": "brand", "price": "price"}
READS = [
    "best",
    "compare --after tie=1",
    "unjudged",
    "export --ids",
    "export --format trec",
]


def write_job(folder: Path, url: str, hits: int, queries: int, settings: int) -> Path:
    rng = random.Random(0)
    texts = "".join(f"q{query}\t{words(rng, 2)} {query}\n" for query in range(queries))
    (folder / "queries.tsv").write_text("id\ttext\n" + texts)
    with (folder / "qrels.txt").open("w") as qrels:
        for query in range(queries):
            for number in rng.sample(range(PRODUCTS), 50):
                print(
                    f"q{query} 0 {product_id(number)} {rng.randint(0, 3)}", file=qrels
                )
    job = {
        "jobName": "cost",
        "url": url,
        "engine": "solr",
        "queries": str(folder / "queries.tsv"),
        "judgements": str(folder / "qrels.txt"),
        "params": {
            "q": "{{query}}",
            "tie": "{{tie}}",
            "defType": "edismax",
            "qf": "title^3 description",
            "fl": "*,score",
            "rows": hits,
        },
        "grid": {"tie": list(range(settings))},
        "baseline": {"tie": 0},
        "metrics": METRICS,
        "limits": {"concurrency": CONCURRENCY},
    }
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def run_job(job: Path, requests: int, rufous: Path = RUFOUS) -> Cost:
    shutil.rmtree(job.parent / "out", ignore_errors=True)
    cost = measure(rufous, "run", job, "--out", job.parent / "out", "--json")
    report = json.loads(cost.output)
    assert report["requests"] == report["scored"] == requests, report
    return cost


def best_of(folder: Path) -> tuple[float, Cost]:
    cost = measure(RUFOUS, "best", folder / "out", "--json")
    return json.loads(cost.output)["best"]["value"], cost


def one_turn(
    folder: Path, url: str, hits: int, other_builds: Sequence[Path]
) -> dict[str, tuple[float, float]]:
    """Each client's CPU seconds for a request, and its megabytes."""
    queries, settings = 500, 200
    job, requests = write_job(folder, url, hits, queries, settings), queries * settings
    search = f"{url}?q=oak+desk&defType=edismax&qf=title%5E3+description&fl=*%2Cscore&rows={hits}"
    wrk = measure("wrk", "-t1", f"-c{CONCURRENCY}", "-d3s", search)
    costs = {
        "bare reqwest": measure(BUILT / "bare-requests", search, requests, CONCURRENCY),
        **{str(build): run_job(job, requests, build) for build in other_builds},
        "`rufous run`": run_job(job, requests),
        "Python script": measure(
            sys.executable, HERE / "user_script.py", job, folder / "out.jsonl"
        ),
    }
    assert math.isclose(best_of(folder)[0], float(costs["Python script"].output))
    by_wrk = int(re.findall(r"(\d+) requests in", wrk.output)[0])
    others = {
        name: (cost.cpu_seconds / requests, cost.megabytes)
        for name, cost in costs.items()
    }
    return {"wrk": (wrk.cpu_seconds / by_wrk, wrk.megabytes)} | others


def compare_requests(
    folder: Path, turns: int, other_builds: Sequence[Path] = ()
) -> None:
    print(
        "| Response | Client | Requests per CPU-second | µs each | Against the script | Peak MB |"
    )
    print("|---|---|---|---|---|---|")
    for hits in [10, 100]:
        with serving(folder, hits) as url:
            results = [one_turn(folder, url, hits, other_builds) for _ in range(turns)]
        size = f"{hits} hits, {(folder / '0').stat().st_size / 1000:.0f} KB"
        medians = {
            name: sorted(turn[name] for turn in results)[turns // 2]
            for name in results[0]
        }
        for name, (cpu, megabytes) in medians.items():
            ratio = medians["Python script"][0] / cpu
            print(
                f"| {size} | {name} | {1 / cpu:,.0f} | {cpu * 1e6:.1f} | {ratio:.1f} | {megabytes:.0f} |",
                flush=True,
            )


def compare_scale(folder: Path, _turns: int) -> None:
    print(
        "| Queries × settings | Command | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|"
    )
    with serving(folder, 10) as url:
        for queries in [500, 5000]:
            costs = {
                "run": run_job(
                    write_job(folder, url, 10, queries, 2000), queries * 2000
                ),
                "best": best_of(folder)[1],
                "export": measure(
                    RUFOUS, "export", folder / "out", stdout=subprocess.DEVNULL
                ),
            }
            for name, cost in costs.items():
                figures = f"{cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.megabytes:.0f}"
                print(f"| {queries:,} × 2,000 | `{name}` | {figures} |", flush=True)


def compare_reading(folder: Path, _turns: int) -> None:
    """Reads a run with deep rankings, and two with many queries."""
    print(
        "| Queries × settings × hits | Command | CPU seconds | Peak MB |\n|---|---|---|---|"
    )
    for queries, settings, hits in [
        (200, 400, 1000),
        (10_000, 4, 10),
        (100_000, 4, 10),
    ]:
        with serving(folder, hits) as url:
            run_job(write_job(folder, url, hits, queries, settings), queries * settings)
        for line in READS:
            command, *flags = line.split()
            cost = measure(
                RUFOUS, command, folder / "out", *flags, stdout=subprocess.DEVNULL
            )
            size = f"{queries:,} × {settings} × {hits:,}"
            figures = f"{cost.cpu_seconds:.1f} | {cost.megabytes:.0f}"
            print(f"| {size} | `{line}` | {figures} |", flush=True)


def compare_judgements(folder: Path, turns: int) -> None:
    rng, qrels, run = random.Random(0), folder / "qrels.txt", folder / "run.txt"
    with qrels.open("w") as judged, run.open("w") as ranked:
        for query in range(10_000):
            docs = [product_id(number) for number in rng.sample(range(1_000_000), 150)]
            judged.writelines(
                f"q{query} 0 {doc} {rng.randint(0, 3)}\n" for doc in docs[:100]
            )
            hits = enumerate(rng.sample(docs, 100), start=1)
            ranked.writelines(
                f"q{query} Q0 {doc} {rank} {100 / rank:.4f} run\n" for rank, doc in hits
            )
    flags = [word for metric in METRICS for word in ["--metric", metric]]
    commands: dict[str, list[object]] = {
        "pytrec_eval": [sys.executable, HERE / "user_scoring.py", qrels, run],
        "`rufous score`": [RUFOUS, "score", qrels, run, *flags, "--json"],
    }
    results = [
        [measure(*command) for command in commands.values()] for _ in range(turns)
    ]
    theirs, ours = (
        sorted(costs, key=lambda cost: cost.cpu_seconds)[turns // 2]
        for costs in zip(*results)
    )
    assert math.isclose(
        float(theirs.output), json.loads(ours.output)["mean"]["nDCG@10"]
    )
    print(
        "| A million judgements and hits | Seconds | CPU seconds | Against pytrec_eval | Peak MB |\n|---|---|---|---|---|"
    )
    for name, cost in zip(commands, [theirs, ours]):
        ratio = theirs.cpu_seconds / cost.cpu_seconds
        print(
            f"| {name} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {ratio:.1f} | {cost.megabytes:.0f} |"
        )


def time_console(folder: Path, _turns: int) -> None:
    """Sends the job to a server, and times its pages under another, which has read nothing yet."""
    with serving(folder, 10) as url:
        job = write_job(folder, url, 10, 1000, 4000)
        change_job(job, show={"title": "title", "text": "description"})
        with console_of(folder) as console:
            measure(RUFOUS, "run", job, "--server", console, "--json")
            wait_for_overviews(console, METRICS)
        print(
            "| Page, of 1,000 queries × 4,000 settings | First, seconds | Again |\n|---|---|---|"
        )
        for name, (path, content) in pages(METRICS[1]).items():
            with console_of(folder) as console:
                first, again = seconds_to_show(console + path, content)
            print(f"| {name} | {first:.2f} | {again:.2f} |", flush=True)


@contextmanager
def console_of(folder: Path) -> Iterator[str]:
    command: list[str | Path] = [
        RUFOUS,
        "serve",
        "--api",
        "127.0.0.1:0",
        "--out",
        folder / "out",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["api"]
        finally:
            server.terminate()


def change_job(job: Path, **fields: object) -> Path:
    """Replaces a job's fields. `None` removes one."""
    changed = json.loads(job.read_text()) | fields
    job.write_text(
        json.dumps({name: it for name, it in changed.items() if it is not None})
    )
    return job


def folder_megabytes(folder: Path) -> float:
    return (
        sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6
    )


def compare_show(folder: Path, turns: int) -> None:
    """Runs one job with and without `show`, in turns. The responses are the same."""
    queries, settings = 500, 200
    print(
        "| Hits | µs for a request | With `show` | Ratio | MB of runs | MB of documents |"
    )
    print("|---|---|---|---|---|---|")
    for hits in [10, 100]:
        with serving(folder, hits) as url:
            job = write_job(folder, url, hits, queries, settings)
            seconds = [
                [
                    run_job(change_job(job, show=show), queries * settings).cpu_seconds
                    for show in [None, SHOW]
                ]
                for _ in range(turns)
            ]
        plain, shown = (
            sorted(each)[turns // 2] / (queries * settings) * 1e6
            for each in zip(*seconds)
        )
        runs, documents = (
            folder_megabytes(folder / "out" / it)
            for it in ["cost", ".rufous/documents"]
        )
        print(
            f"| {hits} | {plain:.1f} | {shown:.1f} | {shown / plain:.2f} | {runs:.0f} | {documents:.2f} |",
            flush=True,
        )


def time_labelling(folder: Path, _turns: int) -> None:
    queries, settings, labels = 5000, 200, 100_000
    with serving(folder, 10) as url:
        job = write_job(folder, url, 10, queries, settings)
        run_job(
            change_job(job, judgements=None, show=SHOW, metrics=METRICS[:1]),
            queries * settings,
        )
    out, sheet, rng = folder / "out", folder / "sheet.csv", random.Random(0)
    header, *rows = measure(
        RUFOUS, "unjudged", out, "--top", labels
    ).output.splitlines()
    filled = (row.replace(",,", f",{rng.randint(0, 3)},", 1) for row in rows)
    sheet.write_text("\n".join([header, *filled]))
    print(
        "| Of 5,000 queries × 200 settings, with 100,000 labels | Seconds | Peak MB |\n|---|---|---|"
    )
    commands: dict[str, list[object]] = {
        "judgements add": ["judgements", "add", out, sheet, "--by", "sheet"],
        "unjudged": ["unjudged", out],
        "rescore": ["rescore", out],
    }
    for name, arguments in commands.items():
        cost = measure(RUFOUS, *arguments)
        print(f"| `{name}` | {cost.seconds:.1f} | {cost.megabytes:.0f} |", flush=True)
    with console_of(folder) as console:
        for name, seconds in time_judging(f"{console}/runs/cost@0001/judge").items():
            print(f"| {name} | {seconds:.3f} | |")


PARTS: dict[str, Callable[[Path, int], None]] = {
    "requests": compare_requests,
    "scale": compare_scale,
    "reading": compare_reading,
    "judgements": compare_judgements,
    "console": time_console,
    "show": compare_show,
    "labelling": time_labelling,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/benches/cost", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--turns", type=int, default=3, help="the median of this many is shown"
    )
    parser.add_argument(
        "--against",
        nargs="+",
        type=Path,
        metavar="RUFOUS",
        help="run only the part `requests`, with these binaries in its table",
    )
    arguments = parser.parse_args()
    if arguments.against:
        with tempfile.TemporaryDirectory() as folder:
            compare_requests(Path(folder), arguments.turns, arguments.against)
        return
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder), arguments.turns)
        print()


if __name__ == "__main__":
    main()
