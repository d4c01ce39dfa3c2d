import json
import os
import subprocess
from contextlib import contextmanager

import pytest

TITLES = {
    "007": "oak desk",
    "d2": "oak shelf",
    "d3": "pine desk",
    "d4": "desk lamp",
    "d5": "pine shelf",
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RUFOUS_API_TOKEN", raising=False)


@contextmanager
def started(*arguments, **variables):
    """Gives the first line that the command prints."""
    with subprocess.Popen(
        [os.environ["RUFOUS"], *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | variables,
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    documents = [
        {"_id": id, "title": title, "text": "oak desk" if id == "d5" else "furniture"}
        for id, title in TITLES.items()
    ]
    (folder / "corpus.jsonl").write_text("\n".join(map(json.dumps, documents)))
    with started("engine", "--listen", "127.0.0.1:0", "--collection", folder) as url:
        yield url


@pytest.fixture
def server(tmp_path, monkeypatch):
    token = "a-token-for-this-test"
    monkeypatch.setenv("RUFOUS_API_TOKEN", token)
    with started("serve", "--api", "127.0.0.1:0", "--out", tmp_path / "store") as line:
        yield json.loads(line)["api"]


@pytest.fixture
def job(engine):
    """The title's boost decides whether `007` or `d5` comes first for `oak desk`."""
    return {
        "jobName": "shop",
        "url": engine,
        "engine": "solr",
        "params": {"q": "{{query}}", "qf": "title^{{title}} text"},
        "grid": {"title": [0.1, 10]},
        "baseline": {"title": 0.1},
        "metrics": ["P@1"],
    }
