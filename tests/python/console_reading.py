"""Reading results in Chromium, and the playground: console_reading.py SETUP.json"""

import itertools
import re
from urllib.parse import quote

from console_scenario import QUERIES, ratings, run_all
from console_support import audit, settle
from playwright.sync_api import expect

NO_GRID = {"grid": None, "baseline": None, "params": {"q": "{{query}}"}}
LONG_NAME = "relevance_of_the_spring_catalogue_for_all_markets_and_languages_2"
ODD_QUERY = "<img src=x onerror=alert(1)> & 100% #1 " + "Donaudampfschifffahrt" * 5


def side(it, index):
    return it.page.locator(".side").nth(index)


def test_two_runs_compare_query_by_query_also_without_a_grid(it):
    it.open(it.run(**NO_GRID) + "/queries")
    it.click("lamp 1", "link")
    expect(it.page.locator(".side").first.locator(".hit")).to_have_count(10)
    it.shop.is_broken = True
    it.run(**NO_GRID)
    it.open("/jobs/shop")
    it.click("Compare A with B")
    expect(it.page.locator(".verdict")).to_contain_text("worse")
    it.click("oak desk", "link")
    expect(side(it, 0).locator("[data-id=wanted]")).to_contain_text("falls to 10")
    # Any two runs can be compared, also those of two jobs.
    it.open(it.run(jobName="other") + "/compare")
    it.page.get_by_label("Compare with").select_option("shop@0001")
    it.click("Compare")
    expect(it.page.locator(".verdict")).to_contain_text(
        re.compile("shop.*0001.*other.*0001")
    )


def test_a_losing_query_is_explained_and_its_unjudged_hits_can_be_graded(it):
    it.run()
    it.click("oak desk", "link")
    expect(side(it, 0)).to_contain_text("A: title=1")
    expect(side(it, 1).locator("[data-id=wanted]")).to_contain_text(
        re.compile("<b>Oak</b> wanted.*down from 3.*grade 3")
    )
    expect(side(it, 2)).to_contain_text(
        re.compile("1 relevant document is in neither.*nowhere")
    )
    side(it, 1).get_by_text("The request").click()
    expect(side(it, 1).locator("pre")).to_contain_text("title = 4")
    it.click("Grade the 7 unjudged hits", "link")
    it.page.get_by_label("Your name").fill("first")
    it.page.keyboard.press("Enter")
    for _ in range(7):
        expect(it.page.locator("#query")).to_have_text("oak desk")
        it.page.keyboard.press("1")
    expect(it.page.locator("#saved")).to_have_text("7 judged and saved")


def test_a_chosen_setting_outlasts_paging_and_sorting(it):
    it.open(
        it.run(
            grid={"title": {"start": 1, "end": 120, "stepSize": 1}},
            files={"j.csv": ratings(QUERIES[:2])},
        )
        + "/settings"
    )
    it.page.get_by_label("title=30 as A").check()
    for link in ["Next →", "title", "Queries", "Settings"]:
        it.click(link, "link")
    expect(it.page.get_by_label("title=30 as A")).to_be_checked()
    # The header stays while the rows scroll.
    it.page.locator(".scroll").evaluate("it => it.scrollTo(0, 9000)")
    expect(it.page.get_by_role("link", name="title", exact=True)).to_be_in_viewport()
    it.click("Compare A with B")
    expect(it.page.locator(".verdict")).to_contain_text("A: title=30")


def test_the_rewritten_query_each_hits_source_and_the_merge_are_shown(it):
    words = {"synonyms.txt": "oak => wooden\n"}
    annotators = [{"dictionary": "synonyms.txt", "mode": "transform"}]
    it.open(it.run(files=words, annotators=annotators) + "/query?query=oak desk")
    expect(side(it, 0)).to_contain_text("rewrote the query to wooden desk")
    source = {"url": f"{it.shop.url}/select", "engine": "solr"}
    sources = {
        "left": source | {"params": {"q": "{{query}}", "title": "{{title}}"}},
        "right": source | {"params": {"q": "{{query}}"}},
    }
    path = it.run(
        jobName="both",
        url=None,
        engine=None,
        params=None,
        sources=sources,
        merge={"method": "rrf"},
    )
    expect(it.page.locator("main")).to_contain_text(
        re.compile("merge.*rrf", re.IGNORECASE | re.DOTALL)
    )
    for page in ["/query?query=lamp 1", "/playground"]:
        it.open(path + page)
        expect(side(it, 1).locator("[data-id=d1]")).to_contain_text(
            re.compile("from left at rank 1.*from right at rank 1")
        )


def test_a_report_names_its_run_and_day_and_carries_documents(it):
    it.run()
    with it.page.expect_download() as download:
        it.click("This report, as one HTML file", "link")
    assert re.fullmatch(
        r"shop-0001-\d{4}-\d\d-\d\d\.html", download.value.suggested_filename
    )
    report = download.value.path().read_text()
    assert re.search(
        r"run 0001, which began on \d{4}.*What gets better.*Oak.*What gets worse.*oak desk",
        report,
        re.DOTALL,
    )
    assert "<script" not in report and "<img" not in report


def test_queries_are_listed_filtered_and_found_as_people_type_them(it):
    tiers = "query,tier\n" + "".join(
        f"{query},{'head' if index < 3 else 'tail'}\n"
        for index, query in enumerate(QUERIES)
    )
    path = it.run(queries="q.csv", files={"q.csv": tiers})
    it.open(f"{path}/query?query={quote('été  sofa')}")
    expect(it.page.get_by_role("heading", level=2).first).to_have_text("ÉTÉ sofa")
    it.open(f"{path}/query?query=desk")
    expect(it.page.locator("tbody a")).to_have_text(["oak desk"])
    it.open(f"{path}/queries")
    expect(it.page.locator("tbody a").first).to_have_text("oak desk")
    it.page.get_by_label("Segment").select_option("tier = head")
    it.page.get_by_label("Sort by").select_option("the alphabet")
    it.click("Show")
    expect(it.page.locator("tbody a")).to_have_text(QUERIES[:3])
    expect(it.page.locator("#summary")).to_contain_text("3 of 10 queries: 3 better")


def test_a_metric_that_should_fall_has_one_sign_everywhere(it):
    it.shop.ranking = lambda params: (
        ["wanted"] if params["title"] != "1" or "lamp" in params["q"] else []
    )
    path = it.run()
    for page in ["", "/settings", "/compare", "/queries"]:
        it.open(f"{path}{page}?metric=Empty")
        text = it.page.inner_text("main")
        assert "lower is better" in text and not re.search(r"-(0\.2|1\.0)000", text), (
            page,
            text,
        )
        assert re.search(r"\+(0\.2|1\.0)000", text), (page, text)


def test_a_bad_address_gets_a_page(it):
    path = it.run()
    for address, status in [
        (f"{path}/compare?a=abc", 400),
        (f"{path}/settings?page=-1", 400),
        ("/?history=x", 400),
        ("/nothing", 404),
        ("/jobs/none", 404),
        ("/jobs/shop/run", 405),
    ]:
        assert it.open(address).status == status, address
        expect(it.page.get_by_role("link", name="All jobs")).to_be_visible()


def test_the_winning_request_is_readable_and_can_be_copied(it):
    it.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    it.run()
    it.page.get_by_text("As a command").click()
    it.page.get_by_role("button", name="Copy").last.click()
    expect(it.page.get_by_role("button", name="Copied")).to_be_visible()
    assert (
        it.page.evaluate("navigator.clipboard.readText()")
        == it.page.locator("pre").last.text_content()
    )
    assert any(
        it.count("\n") > 1 and "%7B" not in it
        for it in it.page.locator("pre").all_text_contents()
    )


def test_the_playground_follows_a_slider_within_the_rate_and_takes_grades(it):
    path = it.run(limits={"requestsPerSecond": 10})
    it.open(f"{path}/playground")
    it.page.get_by_label("Query", exact=True).fill("a new desk")
    wanted = side(it, 1).locator("[data-id=wanted]")
    expect(wanted).to_contain_text("down from 3")
    expect(it.page.locator("#rankings")).to_have_attribute("aria-busy", "false")
    sent = len(it.shop.requests)
    it.page.get_by_role("slider").focus()
    for key in ["ArrowLeft", "ArrowLeft", "ArrowRight"] * 5 + [
        "End",
        "ArrowLeft",
        "ArrowLeft",
    ]:
        it.page.keyboard.press(key)
    expect(side(it, 1).locator(".caption")).to_have_text("Yours: title=2")
    expect(wanted.locator(".rank")).to_have_text("4")
    assert len(it.shop.requests) - sent <= 2
    wanted.get_by_role("button", name="2", exact=True).click()
    expect(it.page.locator("#trouble")).to_contain_text("fill in your name")
    it.page.get_by_label("Your name").fill("first")
    wanted.get_by_role("button", name="2", exact=True).click()
    expect(it.page.locator("[data-id=wanted] .mark")).to_have_text(["grade 2"] * 2)
    # Many pages at once share the job's rate.
    sent = len(it.shop.requests)
    it.page.evaluate(
        """async () => {
            const { address, basis } = document.querySelector("#trial").dataset;
            const body = (n) => JSON.stringify({ basis, round: "r", query: `q${n}`, params: { title: 2 }, columns: {}, variables: {} });
            await Promise.all([1, 2, 3, 4, 5].map((n) => fetch(`${address}/search`, { method: "POST", headers: { "Content-Type": "application/json" }, body: body(n) })));
        }"""
    )
    times = [time for time, _ in it.shop.requests[sent:]]
    assert len(times) == 10 and times[-1] - times[0] > 0.7, list(
        itertools.pairwise(times)
    )


def test_every_page_holds_long_and_odd_text_on_a_phone_and_a_desk_after_signing_in(it):
    faults = audit(it.page, "sign-in")
    it.sign_in()
    faults += audit(it.page, "empty")
    queries = [*QUERIES, ODD_QUERY]
    files = {
        "j.csv": ratings(queries),
        "q.csv": "query,tier\n"
        + "".join(
            f'"{query}",{"head" if "lamp" in query else "tail"}\n' for query in queries
        ),
    }
    fields = {
        "jobName": LONG_NAME,
        "queries": "q.csv",
        "params": {"q": "{{query}}", "title": "{{title}}", "bf": "{{function}}"},
        "grid": {
            "title": [1, 2, 4],
            "function": [
                "none",
                "recip(ms(NOW,released),3.16e-11,1,1)," * 4 + "x" * 22,
            ],
        },
        "baseline": {"title": 1, "function": "none"},
        "segments": ["tier"],
        "require": ["Empty <= baseline"],
    }
    it.run(files=files, **fields)
    job = f"/jobs/{LONG_NAME}"
    assert it.page.request.post(
        f"{it.server.url}{job}/watch",
        form={"period": 604800, "day": 4, "time": "02:00", "gates": "drop > 1%"},
    ).ok
    it.shop.is_broken, it.shop.failing_query = True, "lamp 7"
    second = it.run(files=files, **fields)
    it.shop.is_broken, it.shop.failing_query = False, None
    pipeline = {
        "job": [
            {
                "component": LONG_NAME,
                "type": "queries_input",
                "settings": {"file_path": "q.txt"},
                "publish": [{"stream": "rows"}],
            }
        ]
    }
    it.api("pipelines", pipeline=pipeline, files={"q.txt": "bGFtcAo="})
    it.shop.held_from = len(it.shop.requests) + 6
    running = it.submit(jobName="slow", timeouts={"element": "10m"})
    it.open("/")
    expect(it.page.get_by_text("A gate has failed")).to_be_visible()
    run = f"/runs/{LONG_NAME}@0001"
    pages = {
        "jobs": "/",
        "running": running,
        "job": job,
        "verdict": run,
        "failures": second,
        "settings": f"{run}/settings",
        "compare": f"{run}/compare",
        "two-runs": f"{second}/compare?against={LONG_NAME}@0001",
        "queries": f"{run}/queries",
        "query": f"{run}/query?query={quote(ODD_QUERY)}",
        "pipelines": "/pipelines",
        "missing": "/runs/none@1",
    }
    for name, path in pages.items():
        it.open(path)
        faults += audit(it.page, name)
    it.page.set_viewport_size({"width": 390, "height": 800})
    it.open("/pipelines")
    expect(it.page.locator(".nodes .badge").first).to_be_in_viewport(ratio=1)
    it.shop.released.set()
    it.open(f"{run}/playground")
    expect(it.page.locator(".hit").first).to_be_visible()
    faults += audit(it.page, "playground")
    it.open(f"{run}/judge")
    it.page.get_by_label("Your name").fill("first")
    it.page.keyboard.press("Enter")
    expect(it.page.locator("#card")).to_be_visible()
    faults += audit(it.page, "judge")
    it.open("/new")
    settle(it.page)
    faults += audit(it.page, "new")
    it.open(f"/new?job={LONG_NAME}")
    it.page.get_by_label("The words").fill("lamp")
    it.click("Show the hits")
    settle(it.page)
    it.click("Try one request")
    expect(it.page.locator("#check")).to_contain_text("Probe")
    faults += audit(it.page, "edit")
    it.page.goto("about:blank")
    it.page.set_content(it.page.request.get(f"{it.server.url}{run}/report.html").text())
    faults += audit(it.page, "report")
    assert not faults, "\n".join(faults)
    assert it.questions == []


run_all(globals())
