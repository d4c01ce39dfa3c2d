"""The two ways to start a run."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._errors import InputError
from ._functions import Functions
from ._launch import Job, Launch, job_fields
from ._result import Result, stored_result
from ._sources import ServerSource

Folder = str | os.PathLike[str]


def run(
    job: Job,
    /,
    *,
    out: Folder | None = None,
    server: str | None = None,
    connection: str | Sequence[str] | None = None,
    resume: bool = False,
    retry_failed: bool = False,
    note: str | None = None,
    progress: bool = True,
    **fields: Any,
) -> Result:
    """Runs a job file or a dict, here or on a server.

    The further keywords replace the job's fields. `queries`, `judgements` and `documents`
    may be frames, and `judge` may be a function.
    """
    options = {
        "out": out,
        "server": server,
        "connection": connection,
        "resume": resume,
        "retry_failed": retry_failed,
        "note": note,
    }
    launch, fields = Launch(options, progress), job_fields(fields)
    if isinstance(job, Mapping):
        file, fields = None, {**job, **fields}
    elif isinstance(job, str | os.PathLike):
        file = os.fspath(job)
    else:
        raise InputError(
            f"a job cannot be a {type(job).__name__}",
            "give a job file's path or a dict; for a function, use `rufous.tune`",
        )
    with Functions(launch) as functions:
        summary = launch.run(file, functions.with_judge(fields))
    if server:
        return Result(ServerSource(server, summary["id"]), summary)
    return stored_result(summary)


def tune(
    search: Callable[..., Any],
    /,
    *,
    out: Folder | None = None,
    resume: bool = False,
    note: str | None = None,
    progress: bool = True,
    **fields: Any,
) -> Result:
    """Finds the best keywords for `search(query, **params)`, which may be async.

    The function returns its hits in order: ids, pairs of id and score, or dicts with an `id`.
    The further keywords are a job's fields, such as `judgements`, `grid`, `baseline` and `metrics`.
    """
    if not callable(search):
        raise InputError(
            f"`tune` takes a function, not a {type(search).__name__}",
            "for a job file or a dict, use `rufous.run`",
        )
    options = {"out": out, "resume": resume, "note": note}
    launch = Launch(options | {"server": fields.pop("server", None)}, progress)
    with Functions(launch) as functions:
        job = functions.search_fields(search, job_fields(fields))
        return stored_result(launch.run(None, functions.with_judge(job)))
