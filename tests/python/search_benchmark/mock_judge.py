"""A chat server on loopback that looks its grades up."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from loopback import answering

# Takes the model's name, the query and the document.
Grader = Callable[[str, int, int], int]


def judging(grader: Grader) -> AbstractContextManager[str]:
    def completion(request: Any) -> object:
        pair = json.loads(request["messages"][1]["content"])
        query, document = int(pair["query"]), int(pair["document"]["title"])
        grade = grader(request["model"], query, document)
        return {"choices": [{"message": {"content": json.dumps({"grade": grade})}}]}

    return answering(completion)
