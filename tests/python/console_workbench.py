"""Sets a job up on real OpenSearch without typing HJSON, behind nginx with TLS: console_workbench.py SETUP.json"""

import getpass
import grp
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from browser import watched_page
from console_support import Server, audit, next_page, press, settle
from playwright.sync_api import expect

setup_file = Path(sys.argv[1])
setup, folder = json.loads(setup_file.read_text()), setup_file.parent
TOKEN = "the console's token"
CURL = f"""curl -s -u reader:hunter2 '{setup["opensearch"]}/cranfield/_search?pretty' \\
  -H 'Content-Type: application/json' \\
  -d '{{"query": {{"multi_match": {{"query": "wing flutter", "fields": ["title^4", "text"], "tie_breaker": 0}}}}}}'"""
NGINX = """daemon off; master_process off; pid nginx.pid; user USER; events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen 127.0.0.1:PORT ssl;
    ssl_certificate proxy.crt;
    ssl_certificate_key proxy.key;
    client_max_body_size 512m;
    location / { proxy_pass SERVER; }
  }
}"""


@contextmanager
def tls_proxy(server):
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout proxy.key -out proxy.crt"
    subprocess.run(
        ["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True
    )
    # nginx takes over the sockets that its NGINX variable lists, so the port is never free in between.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        user = f"{getpass.getuser()} {grp.getgrgid(os.getgid()).gr_name}"
        port = listener.getsockname()[1]
        (folder / "nginx.conf").write_text(
            NGINX.replace("PORT", str(port))
            .replace("SERVER", server.url)
            .replace("USER", user)
        )
        command = [
            os.environ["RUFOUS_TEST_NGINX"],
            "-p",
            str(folder),
            "-c",
            "nginx.conf",
            "-e",
            "nginx.log",
        ]
        with subprocess.Popen(
            command,
            env={"NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        ) as proxy:
            try:
                yield f"https://127.0.0.1:{port}"
            finally:
                proxy.terminate()


def step(page, name):
    press(page, "button", name, exact=True)
    settle(page)


def set_up(page):
    page.get_by_label("API token").fill(TOKEN)
    press(page, "button", "Sign in")
    press(page, "link", "Create your first job")
    assert page.context.cookies()[0]["secure"]
    settle(page)
    page.get_by_label("A URL or a curl command").fill(CURL)
    step(page, "Show the hits")
    expect(page.locator("#hits .hit").first).to_contain_text("flutter")
    expect(page.get_by_label("SEARCH_PASSWORD")).to_have_value("hunter2")
    expect(page.get_by_label("Use title as the title")).to_have_attribute(
        "aria-pressed", "true"
    )
    step(page, "Use text as the text")
    expect(page.locator("#hits .hit .text")).to_have_count(0)
    step(page, "Use text as the text")
    step(page, "Tune title")
    step(page, "Tune tie_breaker")
    page.get_by_label("Values of title").fill("0.5, 1, 4")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_label("Queries to draw").fill("30")
    page.get_by_label("Or choose a query log").set_input_files(folder / "searches.log")
    expect(page.locator("#files-outcome")).to_contain_text(
        "Wrote 30 of 60 distinct queries"
    )
    page.get_by_label("Name", exact=True).fill("papers")
    page.keyboard.press("Enter")
    expect(page.locator("#check")).to_contain_text(
        "papers is valid: 30 queries × 12 settings"
    )
    assert "hunter2" not in page.get_by_label("The job", exact=True).input_value()


def judge(page):
    press(page, "link", "Judge the hits")
    page.get_by_label("Your name").fill("first")
    page.keyboard.press("Enter")
    for _ in range(setup["labels"]):
        expect(page.locator("#card")).to_be_visible()
        query, document = (
            page.inner_text("#query"),
            page.locator("#fields dd").last.inner_text(),
        )
        page.keyboard.press("3" if document in setup["relevant"][query] else "0")
    expect(page.locator("#saved")).to_have_text(f"{setup['labels']} judged and saved")
    press(page, "button", "Save as a run")
    expect(page.get_by_role("heading", level=1)).to_have_text("papers@0002")
    expect(page.locator(".verdict")).to_contain_text("nDCG@10")


def run_again_and_compare(page):
    press(page, "link", "Edit the job")
    settle(page)
    page.get_by_label("SEARCH_PASSWORD").fill("hunter2")
    step(page, "Stop tuning title")
    step(page, "Tune text")
    page.get_by_label("Note").fill("with the text's boost")
    press(page, "button", "Start", exact=True)
    expect(page.locator(".verdict")).to_be_visible()
    press(page, "link", "papers", exact=True)
    press(page, "button", "Run again")
    expect(page.get_by_role("heading", level=1)).to_have_text("papers@0004")
    expect(page.locator(".verdict")).to_be_visible()
    press(page, "link", "papers", exact=True)
    expect(page.get_by_role("row", name="0003")).to_contain_text(
        "with the text's boost"
    )
    expect(page.get_by_role("img", name="nDCG@10 over the runs")).to_be_visible()
    faults = audit(page, "papers-job")
    with next_page(page):
        press(page, "button", "Compare A with B")
    expect(page.locator(".verdict")).to_contain_text(re.compile("0003.*0004"))
    press(page, "link", "All queries")
    expect(page.locator("#summary")).to_contain_text("0 better, 30 the same, 0 worse")
    page.locator("tbody a").first.click()
    expect(page.locator(".side").nth(1).locator(".hit")).to_have_count(10)
    press(page, "link", "Try it in the playground")
    expect(page.locator("#rankings .side").nth(1).locator(".hit")).to_have_count(10)
    return faults + audit(page, "papers-playground")


with (
    Server(setup["rufous"], folder, TOKEN) as server,
    tls_proxy(server) as console,
    watched_page(console) as (page, problems),
):
    set_up(page)
    problems += audit(page, "papers-new")
    press(page, "button", "Start", exact=True)
    judge(page)
    problems += audit(page, "papers-verdict")
    problems += run_again_and_compare(page)
    assert b"hunter2" not in server.stored_bytes()
json.dump(problems, sys.stdout)
