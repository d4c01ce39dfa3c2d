"""Puts services in the place of a job's functions."""

import inspect
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from ._errors import InputError
from ._judge_function import JudgeEndpoint
from ._launch import Launch
from ._search_function import SearchEndpoint, name_of
from ._service import Endpoint, FunctionService

# A call that is tried again would run twice at once, so none is given up early.
PATIENCE = "24h"
# An interrupt loses the batches that are not stored yet.
BATCH_SIZE = 100
ASYNC_CONCURRENCY = 8
SERVICE_FIELDS = [
    "url",
    "engine",
    "params",
    "form",
    "bodyFile",
    "sources",
    "auth",
    "body",
    "ids",
    "scores",
]


class Functions(ExitStack):
    """Serves a job's functions until the `with` block ends."""

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self._launch = launch

    def search_fields(
        self, function: Callable[..., Any], job: Mapping[str, Any]
    ) -> dict[str, Any]:
        for field in SERVICE_FIELDS:
            if field in job:
                raise InputError(
                    f"`{field}` describes an HTTP service, but `tune` calls a function",
                    "leave it out, or use `rufous.run`",
                )
        endpoint = SearchEndpoint(function)
        own = endpoint.request_fields(job)
        name = job.get("jobName", name_of(function))
        own |= self._serve(endpoint, f"search {name}", "RUFOUS_SEARCH_TOKEN", job)
        timeouts = {"element": PATIENCE, "batch": PATIENCE} | job.get("timeouts", {})
        defaults = {"jobName": name, "metrics": ["nDCG@10"], "batchSize": BATCH_SIZE}
        return defaults | dict(job) | own | {"timeouts": timeouts}

    def with_judge(self, job: Mapping[str, Any]) -> dict[str, Any]:
        """Serves a judge that is a function, or `{"function": ...}` beside the judge's other fields."""
        judge = job.get("judge")
        judge = {"function": judge} if callable(judge) else judge
        if not (isinstance(judge, Mapping) and "function" in judge):
            return dict(job)
        fields = dict(judge)
        endpoint = JudgeEndpoint(fields.pop("function"))
        for field in ["url", "api", "prompt", "auth"]:
            if field in fields:
                raise InputError(
                    f"a judge that is a function takes no `{field}`", "leave it out"
                )
        model = fields.get("model") or endpoint.model_name()
        name = f"judge {name_of(endpoint.function)}"
        own = self._serve(endpoint, name, "RUFOUS_JUDGE_TOKEN", fields)
        own |= {"model": model, "timeouts": {"element": PATIENCE}}
        return dict(job) | {"judge": fields | own}

    def _serve(
        self, endpoint: Endpoint, name: str, variable: str, fields: Mapping[str, Any]
    ) -> dict[str, Any]:
        if self._launch.options.get("server"):
            raise InputError(
                "a server cannot reach a function in this process",
                "leave `server` out, or put the function behind an HTTP service",
            )
        is_async = inspect.iscoroutinefunction(endpoint.function)
        limits = {
            "concurrency": ASYNC_CONCURRENCY if is_async else 1,
            "adaptive": False,
        } | fields.get("limits", {})
        uses_threads = is_async or limits["concurrency"] != 1
        service = self.enter_context(
            FunctionService(
                endpoint, name, self._launch.inbox, uses_threads=uses_threads
            )
        )
        self._launch.variables[variable] = service.token
        others = os.environ.get("NO_PROXY") or os.environ.get("no_proxy", "")
        for proxy_rule in ["NO_PROXY", "no_proxy"]:
            self._launch.variables[proxy_rule] = f"127.0.0.1,{others}"
        auth = {"bearer": "${" + variable + "}"}
        return {"url": service.url, "auth": auth, "limits": limits}
