"""Fills in a sheet's ratings from the demo catalogue's generated grades."""

import csv
import json
import sys
from pathlib import Path

CATALOGUE = Path("rufous-demo/catalogue")


def main() -> None:
    queries = map(json.loads, (CATALOGUE / "queries.jsonl").read_text().splitlines())
    texts = {query["_id"]: query["text"] for query in queries}
    _, *judgements = map(str.split, (CATALOGUE / "qrels.tsv").read_text().splitlines())
    grades = {(texts[query], doc): grade for query, doc, grade in judgements}

    sheet = Path(sys.argv[1])
    with sheet.open(newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            grade = grades.get((row["search_text"], row["docid"]), 0)
            writer.writerow(row | {"rating": grade})


if __name__ == "__main__":
    main()
