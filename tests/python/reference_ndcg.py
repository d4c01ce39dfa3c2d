"""Fetches rankings without Rufous and scores them with pytrec_eval.

Reads a JSON list of {"query": its id, "path": what to GET} from stdin, and prints
the list of their nDCG@10.
"""

import argparse
import http.client
import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytrec_eval


def fetch_ids(connection, path, list_keys, id_key):
    connection.request("GET", path)
    hits = json.load(connection.getresponse())
    for key in list_keys:
        hits = hits[key]
    return [str(hit[id_key]) for hit in hits]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("qrels", type=Path)
    parser.add_argument("hit_list", help="dotted keys, such as response.docs")
    parser.add_argument("id_key")
    args = parser.parse_args()

    with args.qrels.open() as file:
        qrels = pytrec_eval.parse_qrel(file)
    searches = json.load(sys.stdin)
    connection = http.client.HTTPConnection(urlsplit(args.url).netloc)
    run, judgements = {}, {}
    for number, search in enumerate(searches):
        keys = args.hit_list.split(".")
        ids = fetch_ids(connection, search["path"], keys, args.id_key)
        # trec_eval orders by score, so falling scores keep the order served.
        run[str(number)] = {doc: float(-rank) for rank, doc in enumerate(ids)}
        judgements[str(number)] = qrels[search["query"]]
    scores = pytrec_eval.RelevanceEvaluator(judgements, {"ndcg_cut.10"}).evaluate(run)
    json.dump([scores[number]["ndcg_cut_10"] for number in run], sys.stdout)


if __name__ == "__main__":
    main()
