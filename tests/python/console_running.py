"""Creating and running jobs in Chromium: console_running.py SETUP.json"""

import json
import re

from console_scenario import QUERIES, ratings, run_all
from console_support import check_wording, next_page, settle
from playwright.sync_api import expect

SECRET = "the shop's secret"
WITH_SECRET = {"auth": {"bearer": "${MY_KEY}"}}
SLOW = {"batchSize": 3, "limits": {"concurrency": 1}, "timeouts": {"element": "10m"}}


def test_a_draft_and_its_files_outlast_back_and_a_reload(it):
    it.shop.secret = SECRET
    it.draft()
    text = it.editor.input_value()
    it.click("Start")
    it.wait_for_end("failed")
    check_wording(it.page)
    for go in [it.page.go_back, it.page.reload]:
        go()
        expect(it.editor).to_have_value(text)
        expect(it.page.locator("#files")).to_contain_text("j.csv")
        expect(it.page.locator("#check")).to_contain_text("10 queries")
    # It is the same user's own job, so mending it asks nothing.
    it.shop.secret = None
    it.type_job(text.replace('"Empty"', '"RR"'))
    it.click("Start")
    it.wait_for_end("done")
    assert it.questions == []
    it.click("New job", "link")
    expect(it.page.locator("#check")).to_contain_text("paste a search request")


def test_any_cancelled_run_resumes_with_its_own_job(it):
    it.shop.held_from = 18
    first = it.submit(**SLOW)
    it.open(first)
    expect(it.page.locator(".card .note")).to_contain_text(re.compile(r"^1\d of 30"))
    it.page.get_by_role("button", name="Cancel").click()
    it.wait_for_end("cancelled")
    it.shop.released.set()
    it.run(grid={"title": [1, 3]})
    sent = len(it.shop.requests)
    it.open("/jobs/shop")
    it.click("Resume")
    it.wait_for_end("done")
    expect(it.page.get_by_role("heading", level=1)).to_have_text("shop@0001")
    resent = [params["title"] for _, params in it.shop.requests[sent:]]
    assert 0 < len(resent) < 30 and "3" not in resent, resent


def test_a_corrected_file_can_be_chosen_again(it):
    it.draft()
    it.upload("Judgements, if you have", "j.csv", ratings(QUERIES[:4]))
    expect(it.page.locator("#check")).to_contain_text("4 queries")
    expect(it.page.locator("#files li")).to_have_count(1)


def test_a_restart_shows_the_progress_and_asks_for_the_secret(it):
    it.shop.secret, it.shop.held_from = SECRET, 18
    it.draft(**SLOW, **WITH_SECRET)
    it.page.get_by_label("MY_KEY").fill(SECRET)
    it.click("Start")
    expect(it.page.locator(".card .note")).to_contain_text(
        re.compile(r"^1\d of 30.* [4-9] batches")
    )
    it.open("/pipelines")
    it.server.kill()
    it.shop.released.set()
    it.server.start()
    it.open("/")
    expect(it.page.locator(".card")).to_contain_text(
        re.compile(r"waiting for secrets.*1\d of 30")
    )
    check_wording(it.page)
    it.click("Fill in its variables", "link")
    it.page.get_by_label("MY_KEY").fill(SECRET)
    it.click("Resume")
    it.wait_for_end("done")
    assert (
        SECRET.encode() not in it.server.stored_bytes()
        and SECRET not in it.page.content()
    )


def test_a_double_click_starts_one_run(it):
    it.draft()
    it.page.get_by_role("button", name="Start", exact=True).dblclick()
    it.wait_for_end("done")
    it.open("/jobs/shop")
    form = {"latest": it.page.locator("[name=latest]").input_value()}
    pages = {
        it.page.request.post(f"{it.server.url}/jobs/shop/run", form=form).url
        for _ in range(2)
    }
    assert pages == {f"{it.server.url}/runs/shop@0002"}
    assert it.api("runs")["total"] == 2


def test_two_files_with_one_name_are_both_kept(it):
    it.open("/new")
    it.type_job(it.job())
    it.upload(
        "Or choose a query file", "a/export.csv", "query\nlamp 1\nlamp 2\nlamp 3\n"
    )
    it.upload("Judgements, if you have", "b/export.csv", ratings())
    expect(it.page.locator("#check")).to_contain_text(
        re.compile("3 queries.*40 judgements")
    )


def test_nobody_replaces_anothers_template_or_job_unasked(it):
    def save_both(metric):
        it.page.evaluate("indexedDB.deleteDatabase('rufous')")
        it.draft(metrics=[metric])
        it.page.get_by_text("Keep it as a template").click()
        it.page.get_by_label("Template name").fill("ours")
        it.click("Save as a template")
        settle(it.page)
        it.click("Save")

    save_both("P@1")
    it.page.wait_for_url("**/jobs/shop")
    assert it.questions == []
    it.agrees = False
    save_both("P@2")
    settle(it.page)
    assert ["Replace it" in question for question in it.questions] == [True, True]
    assert "P@1" in it.api("templates/ours")["job"]
    it.agrees = True
    it.click("Save")
    expect(it.page.locator("pre")).to_contain_text("P@2")


def test_a_template_keeps_its_files_and_can_be_deleted(it):
    it.draft()
    it.page.get_by_text("Keep it as a template").click()
    it.page.get_by_label("Template name").fill("ours")
    it.click("Save as a template")
    expect(it.page.locator("#check")).to_contain_text("The template is saved")
    it.click("Start over")
    expect(it.page.locator("#files li")).to_have_count(0)
    it.page.get_by_label("Begin with").select_option("ours")
    expect(it.page.locator("#check")).to_contain_text("10 queries")
    it.click("Delete this template")
    expect(it.page.locator("option[value=ours]")).to_have_count(0)
    assert all(template["builtIn"] for template in it.api("templates"))


def test_the_failed_can_be_retried(it):
    it.shop.failing_query = "lamp 7"
    it.run()
    it.wait_for_end("done with failures")
    it.shop.failing_query, sent = None, len(it.shop.requests)
    it.click("Retry the failed")
    expect(it.page.locator("main > .note .badge")).to_have_text("done")
    assert [params["q"] for _, params in it.shop.requests[sent:]] == ["lamp 7"] * 3


def test_a_trials_true_outcome_is_in_view_and_never_stale(it):
    it.page.set_viewport_size({"width": 1366, "height": 650})
    it.shop.secret = SECRET
    it.draft()
    it.click("Try one request")
    expect(it.page.locator("#check .problem")).to_be_in_viewport(ratio=1)
    expect(it.page.locator("#check .fine")).to_have_count(0)
    it.shop.secret, it.shop.held_from = None, 0
    it.click("Try one request")
    expect(it.page.locator("#check")).to_contain_text("Waiting for the service")
    it.editor.fill(it.job(jobName="other"))
    settle(it.page)
    it.shop.released.set()
    it.click("Show the hits")
    settle(it.page)
    expect(it.page.locator("#check")).to_contain_text("other is valid")
    expect(it.page.locator("#check")).not_to_contain_text("Probe")


def test_a_trial_without_judged_hits_shows_an_id_of_each_side(it):
    it.draft()
    it.upload(
        "Judgements, if you have", "j.csv", "query,docid,rating\nlamp 1,SKU-7,1\n"
    )
    it.click("Try one request")
    expect(it.page.locator("#check")).to_contain_text(re.compile('"SKU-7".*"d1"'))


def test_the_server_says_which_variables_a_job_has(it):
    it.open("/new")
    it.type_job('params: { note: "run #2", key: "${MY_KEY}" } // ${NOT_THIS}')
    expect(it.page.locator("#variables label")).to_have_text(["MY_KEY"])


def test_advice_can_be_followed_on_the_page(it):
    it.open("/new")
    for text, advice in [
        (it.job(), "Upload j.csv"),
        (
            it.job(judgements=None, queries=["a"], **WITH_SECRET),
            "fill in the field MY_KEY",
        ),
        (it.job(url=None, judgements=None, queries=["a"]), "url"),
        (it.job(metrix=1), "did you mean metrics?"),
        (it.job(judgements=["a", "b"]), "upload it"),
        ('{ "job": [] }', "pipeline"),
        ("{ a: [", "line 1"),
    ]:
        it.type_job(text)
        expect(it.page.locator("#check")).to_contain_text(advice)
        check_wording(it.page)


def test_a_server_that_is_down_is_named(it):
    it.draft()
    it.server.kill()
    it.click("Start")
    expect(it.page.locator("#check")).to_contain_text(
        "The Rufous server cannot be reached"
    )
    it.server.start()
    it.click("Start")
    it.wait_for_end("done")


def test_a_credential_in_the_text_is_never_stored(it):
    it.shop.secret = SECRET
    it.draft(auth={"bearer": SECRET})
    expect(it.page.locator("#check")).to_contain_text("will not keep its file")
    it.click("Start")
    it.wait_for_end("done")
    it.open("/jobs/shop")
    expect(it.page.get_by_text("The server has no file of this job")).to_be_visible()
    assert SECRET.encode() not in it.server.stored_bytes()


def test_an_edit_does_not_inherit_the_secret(it):
    it.shop.secret = SECRET
    it.draft(**WITH_SECRET)
    it.page.get_by_label("MY_KEY").fill(SECRET)
    it.click("Start")
    it.wait_for_end("done")
    it.open("/jobs/shop")
    it.click("Run again")
    expect(it.page.get_by_role("heading", level=1)).to_have_text("shop@0002")
    it.wait_for_end("done")
    it.open("/new?job=shop")
    expect(it.page.locator("#check")).to_contain_text("fill in the field MY_KEY")


def test_a_copy_of_the_cookie_ends_with_signing_out(it):
    it.sign_in()
    cookies = it.page.context.cookies()
    with next_page(it.page):
        it.click("Sign out")
    for _ in range(2):
        it.page.context.add_cookies(cookies)
        assert it.page.request.get(f"{it.server.url}/api/v1/jobs").status == 401
        it.server.kill()
        it.server.start()


def test_signing_in_leads_to_the_page_that_was_asked_for(it):
    it.open("/pipelines")
    it.sign_in()
    expect(it.page).to_have_url(f"{it.server.url}/pipelines")


def test_a_schedule_runs_the_job_and_a_failed_gate_stays_on_the_front_page(it):
    it.run()
    it.open("/jobs/shop")
    it.page.get_by_label("Gates").fill("P@3 drop > 2%")
    it.click("Save the schedule and gates")
    expect(it.page.locator(".problem:visible")).to_contain_text("did not compute P@3")
    it.click("Go back")
    # The browser puts back what was typed a moment after the page is there.
    expect(it.page.get_by_label("Gates")).to_have_value("P@3 drop > 2%")
    it.page.get_by_label("Gates").fill("drop > 2%\nEmpty <= baseline")
    it.page.get_by_label("Run it").select_option("every day")
    it.click("Save the schedule and gates")
    expect(it.page.get_by_text("The next run starts on")).to_be_visible()
    # The server is away for some days, in which the service gets worse.
    it.open("/pipelines")
    it.server.kill()
    watch = it.folder / "out/.rufous/jobs/shop/watch.json"
    stored = json.loads(watch.read_text())
    stored["scheduledAt"] -= 3 * 86400
    # The first format needs no checksum.
    stored["format"] = 1
    del stored["checksum"]
    watch.write_text(json.dumps(stored))
    it.shop.is_broken = True
    it.server.start()
    it.open("/")
    alert = it.page.locator("[data-live] .problem")
    expect(alert).to_contain_text("A gate has failed: shop@0002 against shop@0001")
    it.open("/jobs/shop")
    expect(it.page.get_by_role("row", name="0002")).to_contain_text("scheduled")
    it.click("Run again")
    it.wait_for_end("done")
    it.open("/")
    expect(alert).to_contain_text("shop@0003 against shop@0001")
    it.click("See what changed", "link")
    expect(it.page.locator(".verdict")).to_contain_text("worse")
    it.open("/")
    it.click("Accept this run as the new standard")
    it.click("Run again")
    it.wait_for_end("done")
    it.open("/jobs/shop")
    expect(it.page.get_by_role("row", name="0004")).to_contain_text("gate passed")
    expect(alert).to_have_count(0)
    assert it.api("runs")["total"] == 4


run_all(globals())
