"""The script that one would write in Rufous's place: user_script.py JOB.json OUT.jsonl. Prints the best mean."""

import asyncio
import sys
from collections import defaultdict
from pathlib import Path
from typing import BinaryIO

import aiohttp
import orjson
import pytrec_eval

job = orjson.loads(Path(sys.argv[1]).read_bytes())
with open(job["judgements"]) as file:
    qrels = pytrec_eval.parse_qrel(file)
evaluator = pytrec_eval.RelevanceEvaluator(
    qrels, {"ndcg_cut.10", "P.10", "recip_rank", "map"}
)
queries = [
    line.split("\t") for line in Path(job["queries"]).read_text().splitlines()[1:]
]
work = ((query, text, tie) for query, text in queries for tie in job["grid"]["tie"])
sums: dict[int, float] = defaultdict(float)


async def worker(session: aiohttp.ClientSession, out: BinaryIO) -> None:
    for query, text, tie in work:
        async with session.get(
            job["url"], params=job["params"] | {"q": text, "tie": tie}
        ) as response:
            response.raise_for_status()
            docs = orjson.loads(await response.read())["response"]["docs"]
        metrics = evaluator.evaluate(
            {query: {doc["id"]: doc["score"] for doc in docs}}
        )[query]
        sums[tie] += metrics["ndcg_cut_10"]
        out.write(
            orjson.dumps({"query": query, "tie": tie, "metrics": metrics}) + b"\n"
        )


async def main(out: BinaryIO) -> None:
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(
            *(worker(session, out) for _ in range(job["limits"]["concurrency"]))
        )


with open(sys.argv[2], "wb") as results:
    asyncio.run(main(results))
print(max(sums.values()) / len(queries))
