"""How long a rater waits for a card, and how long the server takes to choose anew."""

import json
import random
import re
import time
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

TURNS = 300
CHOICES = 3


def fetch(url: str, body: object = None) -> str:
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return response.read().decode()


def judged_pairs(page: str) -> int:
    """Waits until the page gives the count, which it does once the whole run has been read."""
    while not (counts := re.findall(r"has ([\d,]+) judged pairs", fetch(page))):
        time.sleep(0.2)
    return int(counts[0].replace(",", ""))


def time_judging(page: str) -> dict[str, float]:
    """Judges on the page at this address, and gives the seconds that each thing took."""
    start = time.perf_counter()
    judged = judged_pairs(page)
    seconds = {"Reading the whole run for the Judge page": time.perf_counter() - start}
    rng = random.Random(0)
    held: list[Any] = []

    def take_turn() -> float:
        label = {"pair": held.pop(0), "grade": rng.randint(0, 3)} if held else None
        start = time.perf_counter()
        body = {"rater": "benchmark", "label": label, "held": held}
        held.extend(
            card["pair"] for card in json.loads(fetch(f"{page}/turn", body))["cards"]
        )
        return time.perf_counter() - start

    take_turn()
    choices = []
    for _ in range(CHOICES):
        start, judged = time.perf_counter(), judged + 1
        take_turn()
        while judged_pairs(page) < judged:
            time.sleep(0.2)
        choices.append(time.perf_counter() - start)
    turns = sorted(take_turn() for _ in range(TURNS))
    return seconds | {
        f"Choosing anew after a label, the longest of {CHOICES}": max(choices),
        "Storing a label and dealing a card, the median": turns[TURNS // 2],
        f"The same, the longest of {TURNS}": turns[-1],
    }
