"""Runs the `rufous` command, and turns what it reports into progress, warnings and exceptions."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import IO, Any

from ._errors import InputError, RufousError, RunError
from ._progress import ProgressBar

BAD_INPUT = 2
ELEMENTS_LOST = 3
STOPPING_SECONDS = 10

# What other threads ask the caller's thread to do while the command runs. `None` ends the list.
Inbox = SimpleQueue[Callable[[], None] | None]


def binary() -> str:
    """Finds the command: in `RUFOUS`, where the wheel has put it, or on the PATH."""
    if named := os.environ.get("RUFOUS"):
        return named
    schemes = [sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")]
    folders = [sysconfig.get_path("scripts", scheme) for scheme in schemes]
    path = os.pathsep.join([*folders, *os.get_exec_path()])
    if found := shutil.which("rufous", path=path):
        return found
    raise RunError(
        "the `rufous` command was not found",
        "install the wheel, or set RUFOUS to the command's path",
    )


def flags(**options: object) -> list[str]:
    """Writes `fail_if="x"` as `--fail-if=x`. A list repeats its flag."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, list | tuple):
            words += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
    return words


@dataclass
class Command:
    arguments: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    inbox: Inbox = field(default_factory=SimpleQueue)
    shows_progress: bool = True
    # The names that messages give in place of temporary files' paths.
    file_names: Mapping[str, str] = field(default_factory=dict)

    _bar: ProgressBar = field(default_factory=ProgressBar, init=False)
    _error: Mapping[str, Any] | None = field(default=None, init=False)
    _other_lines: list[str] = field(default_factory=list, init=False)

    def text(self) -> str:
        """Returns what the command prints, or raises its error."""
        code, printed = self._run()
        if code == ELEMENTS_LOST:
            self._warn(f"warning: {self._exception(code).problem}")
        elif code:
            raise self._exception(code)
        return printed

    def verdict(self) -> dict[str, Any]:
        """Returns the command's JSON, also where it exits with 1 because a gate or a guardrail is not met."""
        code, printed = self._run()
        if code and not printed:
            raise self._exception(code)
        return json.loads(printed)

    def _run(self) -> tuple[int, str]:
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as printed,
            subprocess.Popen(
                [binary(), *self.arguments],
                env={**os.environ, **self.variables, "RUFOUS_EVENTS": "json"},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                # Otherwise Ctrl-C would reach it twice, and the second one does not wait.
                start_new_session=True,
            ) as process,
        ):
            reader = threading.Thread(target=self._forward, args=[process.stderr])
            reader.start()
            try:
                for task in iter(self.inbox.get, None):
                    task()
            except BaseException:
                stop(process)
                raise
            finally:
                self._bar.end_line()
                reader.join()
            code = process.wait()
            printed.seek(0)
            return code, printed.read()

    def _forward(self, lines: IO[str]) -> None:
        try:
            for line in lines:
                self.inbox.put(partial(self._take, line.rstrip("\n")))
        finally:
            self.inbox.put(None)

    def _take(self, line: str) -> None:
        event = json.loads(line) if line.startswith('{"event":') else {}
        match event.get("event"):
            case "progress" if self.shows_progress:
                self._bar.show(event["done"], event["total"], event["text"])
            case "error":
                self._error = event
            case None if line.startswith("warning:"):
                self._warn(line)
            case None:
                self._other_lines.append(line)

    def _warn(self, line: str) -> None:
        self._bar.end_line()
        print(self._renamed(line), file=sys.stderr)

    def _renamed(self, text: str) -> str:
        for path, name in self.file_names.items():
            text = text.replace(path, name)
        return text

    def _exception(self, code: int) -> RufousError:
        kind = InputError if code == BAD_INPUT else RunError
        if self._error is None:
            return kind("\n".join(self._other_lines) or f"rufous exited with {code}")
        file, place = self._error["file"], self._error["place"]
        where = joined(", ", [file, place])
        problem = joined(": ", [where, self._error["problem"]])
        fix = self._error["fix"]
        return kind(self._renamed(problem), fix and self._renamed(fix))


def joined(separator: str, parts: Iterable[str | None]) -> str:
    return separator.join(filter(None, parts))


def stop(process: subprocess.Popen[str]) -> None:
    """Cancels the run. Its journal is whole at every moment, so it resumes even after a kill."""
    process.send_signal(signal.SIGINT)
    try:
        process.wait(STOPPING_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
