"""Follows the README and each task page as a reader would, in an empty folder."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[3]
# A fenced block, and the name of the file that the sentence before it says to save it as.
BLOCK = re.compile(r"(?:`([\w.-]+)`:\n\n)?^```(\w+)\n((?:.*\n)*?)```$", re.MULTILINE)

# What each page promises that its commands print.
OUTCOMES = {
    "README.md": ["Use title="],
    "docs/tasks/no-judgements.md": ["Use title="],
    "docs/tasks/tune-boosts.md": ["Use title=2 brand=2", "20,736", "worstDrop"],
    "docs/tasks/compare.md": ["Use template=proposed", "changed no ranking"],
    "docs/tasks/hybrid.md": ["400 requests", '"merge"'],
    "docs/tasks/judge.md": ["second-rater", "qwen3:8b"],
    "docs/tasks/gate.md": ["200 requests"],
    "docs/tasks/nightly.md": ["the first run", "significant drop"],
    "docs/tasks/notebook.md": ["'method': 'cross-validation'"],
    "docs/tasks/cluster.md": ["demo@0001", "Use title=2 brand=2"],
}

# A reader waits until a server is up, and fills a sheet in before they add it.
READER = """
set -euo pipefail
rufous() {
  if [ "${1:-} ${2:-}" = "judgements add" ]; then "$PYTHON" "$RATER" "$4"; fi
  command rufous "$@"
}
in_background() {
  exec {output}< <(exec "$@" 2>>servers.log)
  read -r -u "$output"
}
"""


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


class Model(BaseHTTPRequestHandler):
    """Grades a document by how many of the query's words its title and brand have."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        pair = json.loads(request["messages"][-1]["content"])
        words, document = pair["query"].split(), pair["document"]
        shown = f"{document['title']} {document['brand']}".lower()
        grade = 3 * sum(word in shown for word in words) // len(words)
        message = {"content": json.dumps({"grade": grade})}
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())


@pytest.fixture(scope="session")
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run(["rufous", "demo"], cwd=folder, check=True, capture_output=True)
    return folder / "rufous-demo"


def script_of(text, folder):
    """Saves the page's files into the folder, and returns its commands."""
    commands, python = [], []
    for name, language, content in BLOCK.findall(text):
        if language == "python":
            python.append(content)
        elif language != "sh":
            (folder / name).write_text(content)
        elif "cargo " not in content:
            commands.append(content)
    if python:
        (folder / "cells.py").write_text("\n".join(python))
        commands.append('"$PYTHON" cells.py')
    return "\n".join(commands)


def test_every_task_page_is_followed():
    pages = (PROJECT / "docs/tasks").iterdir()
    assert {str(it.relative_to(PROJECT)) for it in pages} == OUTCOMES.keys() - {
        "README.md"
    }


@pytest.mark.parametrize("page", OUTCOMES)
def test_a_page_works_as_written(page, tmp_path, demo, model):
    engine = free_address()
    replacements = {
        "127.0.0.1:8983": engine,
        "127.0.0.1:8000": free_address(),
        "127.0.0.1:7600": free_address(),
        "localhost:11434": model,
        "rufous engine &": f"rufous engine --listen {engine} &",
        "rufous serve &": "rufous serve --api 127.0.0.1:0 &",
        "--confirm": "--confirm --seed 1",
    }

    def localised(text):
        return re.sub("|".join(replacements), lambda it: replacements[it[0]], text)

    script = script_of(localised((PROJECT / page).read_text()), tmp_path)
    if page != "README.md":
        job = shutil.copytree(demo, tmp_path / demo.name) / "demo.hjson"
        job.write_text(localised(job.read_text()))
        script = localised("rufous engine &\n") + script
    script = re.sub(
        r"^(rufous (?!.*worker).*?) +&$",
        r"in_background \1",
        script,
        flags=re.MULTILINE,
    )

    rater = Path(__file__).with_name("rater.py")
    with (tmp_path / "printed").open("w") as printed:
        shell = subprocess.Popen(
            ["bash", "-c", READER + script],
            cwd=tmp_path,
            env=os.environ | {"PYTHON": sys.executable, "RATER": str(rater)},
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
        try:
            code = shell.wait(600)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)

    output = (tmp_path / "printed").read_text()
    assert code == 0, output
    assert [it for it in OUTCOMES[page] if it not in output] == [], output


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
