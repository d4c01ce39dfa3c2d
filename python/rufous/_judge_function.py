"""A grading function as a model judge."""

import hashlib
import inspect
import json
import numbers
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._errors import InputError
from ._search_function import name_of


@dataclass
class JudgeEndpoint:
    """Speaks the chat API, whose last message holds the query and the document as JSON."""

    function: Callable[..., Any]

    def model_name(self) -> str:
        """Grades are stored under this name and not asked for again, so an edited function gets another."""
        try:
            source = inspect.getsource(self.function)
        except (OSError, TypeError):
            raise InputError(
                f"the source of the judge {name_of(self.function)} cannot be read, so its grades cannot be told from another's",
                'name it: judge={"function": ..., "model": "my-judge-1"}',
            ) from None
        digest = hashlib.sha256(source.encode()).hexdigest()[:8]
        return f"{name_of(self.function)}-{digest}"

    def call(self, request: Any) -> object:
        question = question_in(request)
        return self.function(question["query"], question["document"])

    def describe(self, request: Any) -> str:
        question = question_in(request)
        document = reprlib.repr(question["document"])
        return f"{name_of(self.function)}({question['query']!r}, {document})"

    def respond(self, returned: Any, millis: float) -> str:
        has_reason = isinstance(returned, tuple) and len(returned) == 2
        grade, reason = returned if has_reason else (returned, "")
        grade = grade.item() if hasattr(grade, "item") else grade
        if not isinstance(grade, numbers.Real) or not float(grade).is_integer():
            raise InputError(
                f"the judge returned {reprlib.repr(returned)}",
                "return a whole grade, such as 0 to 3, or a pair of grade and reason",
            )
        reply = json.dumps({"reason": str(reason), "grade": int(float(grade))})
        message = {"role": "assistant", "content": reply}
        return json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]})


def question_in(request: Any) -> dict[str, Any]:
    return json.loads(request["messages"][-1]["content"])
