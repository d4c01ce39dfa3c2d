"""Where a result is read from: a store, through the command, or a server, through its API."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from ._command import Command, flags
from ._errors import InputError, RunError

ANSWER_SECONDS = 600


@dataclass(frozen=True)
class StoreSource:
    # The run's folder or URL.
    location: str

    def command(self, name: str, *operands: str, **options: object) -> Command:
        words = [*name.split(), *flags(**options), "--", self.location, *operands]
        return Command(words)

    def best(
        self, metric: str | None, top: int, require: Sequence[str]
    ) -> dict[str, Any]:
        return self.command(
            "best", metric=metric, top=top, require=list(require), json=True
        ).verdict()

    def export(self, rankings: bool) -> str:
        return self.command("export", ids=rankings).text()

    def report(self, metric: str | None) -> str:
        return self.command("report", metric=metric, out="-").text()

    def store(self, purpose: str) -> "StoreSource":
        return self


@dataclass(frozen=True)
class ServerSource:
    server: str
    run_id: str

    @property
    def location(self) -> str:
        return f"{self.server.rstrip('/')}/runs/{quote(self.run_id, safe='@')}"

    def best(
        self, metric: str | None, top: int, require: Sequence[str]
    ) -> dict[str, Any]:
        return json.loads(self._api("best", metric=metric, top=top, require=require))

    def export(self, rankings: bool) -> str:
        return self._api("export", format="jsonl", rankings=json.dumps(rankings))

    def report(self, metric: str | None) -> str:
        return self._get(f"{self.location}/report.html", metric=metric)

    def store(self, purpose: str) -> StoreSource:
        raise InputError(
            f"`{purpose}` needs the run's store, and this run is on a server",
            f"use the console at {self.location}, or give `rufous.open` the store's folder or URL",
        )

    def _api(self, route: str, **parameters: object) -> str:
        job = f"{self.server.rstrip('/')}/api/v1/jobs/{quote(self.run_id, safe='@')}"
        return self._get(f"{job}/{route}", **parameters)

    def _get(self, url: str, **parameters: object) -> str:
        given = {name: it for name, it in parameters.items() if it is not None}
        request = Request(f"{url}?{urlencode(given, doseq=True)}")
        if token := os.environ.get("RUFOUS_API_TOKEN"):
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        try:
            with urlopen(request, timeout=ANSWER_SECONDS) as response:
                return response.read().decode()
        except HTTPError as refusal:
            is_json = refusal.headers.get_content_type() == "application/json"
            answer = json.load(refusal) if is_json else {}
            kind = InputError if refusal.code < 500 else RunError
            problem = answer.get("error", f"{url} answered with {refusal.code}")
            raise kind(problem, answer.get("fix")) from None
        except URLError as error:
            raise RunError(
                f"{self.server} cannot be reached: {error.reason}",
                "check the address, and that `rufous serve` is running",
            ) from None


Source = StoreSource | ServerSource
