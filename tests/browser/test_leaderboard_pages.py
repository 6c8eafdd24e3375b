import json
import re
import threading

import pytest
from playwright.sync_api import expect

import stsg
from stsg.evaluation import api
from stsg.evaluation.history import answers as browsing
from stsg.evaluation.history import samples
from stsg.evaluation.history.bundles import read_bundle
from stsg.evaluation.running import runner
from stsg.library.store import Library
from stsg.pictures.palette import LIT, MISTAKE
from testkit.browser import choose, click_row, leave, open_row, serve, settle, shows_colour, state
from testkit.fake_provider import error


def add_samples(provider, tmp_path):
    """Scripted runs in the place of the samples: one model, blind and then with evidence that it never misreads."""
    with pytest.MonkeyPatch.context() as patch:
        provider.use(patch)
        patch.setenv("STSG_HOME", str(tmp_path / "maker"))
        # In the order in which a run asks them.
        items = sorted(api.plan("demo", limit=40).questions, key=lambda item: (item.scene, item.frame))
        labels = [item.expected for item in items]
        runs = []
        for form, replies in (("none", ["yes"] * 40), ("graph", labels)):
            provider.script = [json.dumps({"answer": reply}) for reply in replies]
            model = {"config": "llm-only", "backend": "openai:m", "concurrency": 1, "cache": False}
            plan = api.plan("demo", limit=40, evidence=form, name=f"Scripted, {form}", **model)
            plan.recipe.notes.append("Made today, by `stsg eval demo --limit 40`.")
            runs.append(runner.execute(runner.create(plan)))
        stsg.export_runs(*runs, output=tmp_path / "samples.stsg")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samples, "read_bundle", lambda log, _: read_bundle(log, tmp_path / "samples.stsg"))
        return labels, *sorted(api.runs(samples=True), key=lambda run: run.run_id)


def test_first_start_has_the_samples_offers_the_demo_run_and_delete_asks_first(home, page, provider, tmp_path):
    labels, blind, seeing = add_samples(provider, tmp_path)
    chance = max(map(labels.count, labels)) / len(labels)
    with serve(home) as app:
        page.goto(app.link("leaderboard"))
        expect(page.get_by_text("These sample runs come with STSG")).to_be_visible()
        best = page.locator('.st-key-scores [aria-rowindex="2"] td')
        expect(best.first).to_have_text(f"Scripted, graph {seeing.number}")
        cells = dict(zip(page.locator(".st-key-scores th").all_text_contents(), best.all_text_contents(), strict=False))
        shares = [float(cells[name]) / 100 for name in ("Overall %", "Blind %", "Chance %")]
        assert shares == pytest.approx([seeing.accuracy, blind.accuracy, chance], abs=1e-3)
        gain = f"{100 * (seeing.accuracy - blind.accuracy):+.1f}"
        by_form = f"Scripted (sample){blind.accuracy:.1%}{seeing.accuracy:.1%} {gain}, holds"
        expect(page.locator(".st-key-by-evidence tr").last).to_have_text(by_form)
        expect(page.get_by_text("Pairs whose difference holds: 1 of 1")).to_be_visible()
        click_row(page, "pairs", 0)
        expect(page.get_by_text(f"{gain} points")).to_be_visible()
        click_row(page, "disagreements", 0)
        expect(page.locator(".st-key-side-by-side")).to_contain_text(re.compile(f"{blind.number}.*{seeing.number}"))
        assert page.get_by_role("button", name="Save").count() == 0
        page.get_by_role("button", name="All answers").click()
        expect(page.get_by_text("Made today.")).to_be_visible()
        settle(page)
        assert page.get_by_role("button", name="Delete").count() == 0

        page.get_by_role("link", name="Leaderboard").click()
        expect(page.get_by_text("Published results: a different test")).to_be_visible()
        page.get_by_role("button", name="Run the demo questions").click()
        expect(page.get_by_text("a self-check, not a result")).to_be_visible()
        (run,) = stsg.runs()
        expect(page.locator(".st-key-scores")).to_contain_text(f"full #{run.run_id}")

        open_row(page, "scores", 0)
        page.get_by_role("radio", name="Confusion matrix").click()
        expect(page.get_by_text("Blue agrees with the label")).to_be_visible()
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="JSON Lines").click()
        assert len(download.value.path().read_text().splitlines()) == run.total
        page.keyboard.press("Escape")

        page.get_by_role("button", name="Delete").click()
        confirm = page.get_by_role("button", name="Delete for good")
        confirm.wait_for()
        assert len(stsg.runs()) == 1
        confirm.click()
        expect(page.get_by_text("Nothing of your own is logged yet")).to_be_visible()
        assert stsg.runs() == []

        page.get_by_role("link", name="Leaderboard").click()
        page.get_by_role("button", name="Start a run").click()
        choose(page, "Or questions that come", "The sample runs' 40 questions")
        settle(page)
        page.get_by_role("button", name="Start", exact=True).click()
        expect(page.locator(".st-key-scores")).to_contain_text(re.compile(f"(?=.*full #)(?=.*{blind.number})"))
        leave(page)


def test_a_run_on_an_upload_survives_a_reload_a_cancel_and_a_resume(real_app, same_home, provider, page, tmp_path):
    gate = threading.Semaphore(5)

    def reply(request):
        gate.acquire(timeout=90)
        return '{"program": null}'

    provider.reply = reply
    rows = [f"scene-0103;{frame};Are there at least {frame + 1} cars?;yes" for frame in range(30)]
    upload = tmp_path / "mine.csv"
    page.goto(real_app.link("leaderboard"))
    page.get_by_role("button", name="Start a run").click()
    dialog = page.get_by_role("dialog")
    upload.write_text("\n".join(["scene;frame;question;answer", *rows]))
    dialog.locator("input[type=file]").set_input_files(upload)
    choose(page, "Configuration", "program-only")
    choose(page, "Backends", "anthropic")
    dialog.get_by_text("Start a run").click()
    dialog.get_by_role("button", name="Estimate the cost").click()
    expect(dialog).to_contain_text("about 30 of 30 questions go to the model")
    assert provider.requests == []
    dialog.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_text("5 of 30")).to_be_visible()

    page.reload()
    expect(page.get_by_text("5 of 30")).to_be_visible()
    page.goto(real_app.link("runs", run=stsg.runs()[0].run_id))
    expect(page.get_by_text("5 of 30 answered")).to_be_visible()
    gate.release(2)
    expect(page.get_by_text("7 of 30 answered")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    # A run waits for the replies that it has paid for, until it is cancelled again.
    expect(page.get_by_text(re.compile("cancel again", re.I))).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("combobox", name="Run")).to_have_value(re.compile("cancelled"))
    page.get_by_role("link", name="Leaderboard").click()
    expect(page.get_by_text("cancelled", exact=True)).to_be_visible()
    gate.release(100)
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".st-key-scores")).to_contain_text("program-only")
    run = stsg.runs()[0]
    assert (run.status, run.question_set, run.answered) == ("complete", "mine.csv", 30)


def test_from_a_score_to_a_wrong_answer_to_its_frame_and_a_link(real_app, same_home, data, page):
    # Under true geometry, some of the benchmark's labels are missed.
    run = stsg.evaluate(data / "questions/nuscenes-qa-mini.json", convention="geometric", types="count")
    page.goto(real_app.link("leaderboard"))
    click_row(page, "scores", 0)
    expect(page.get_by_text(f"Answers: {run.wrong + run.invalid},")).to_be_visible()
    assert state(page) == {"run": str(run.run_id), "outcome": "missed"}
    assert run.wrong and run.invalid

    wrong = browsing.answer_page(browsing.AnswerFilter(run_id=run.run_id, outcome="missed")).rows
    row, record = next((row, record) for row, record in enumerate(wrong) if record.answer not in ("0", None))
    click_row(page, "answers", row)
    first_object = json.loads(record.evidence)["objects"][0]
    expect(page.locator(".title").first).to_have_text(record.question)
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(page.locator(".answer")).to_contain_text(f"wrong: expected {record.expected}")
    expect(page.locator(".clock")).to_contain_text(f"frame {record.frame} ")
    expect(page.get_by_text(f"Lit at frame {record.frame}: {first_object}")).to_be_visible()
    assert shows_colour(page, LIT)


def test_a_perception_miss_is_shown_and_outlives_its_scene(real_app, same_home, data, page):
    questions = data / "questions/nuscenes-qa-mini.json"
    stsg.import_data(data / "perception/detection-val.json", "detector")
    truth, seen = (stsg.evaluate(questions, scenes="scene-0103", source=source) for source in (None, "detector"))
    page.goto(real_app.link("leaderboard", a=truth.run_id))
    expect(page.locator(".st-key-scores")).to_contain_text("detector")
    choose(page, "Run B", f"#{seen.run_id}")
    expect(page.get_by_text(f"{100 * (truth.accuracy - seen.accuracy):+.1f} points")).to_be_visible()

    click_row(page, "disagreements", 0)
    expect(page.get_by_text("Where the source went wrong")).to_be_visible()
    assert shows_colour(page, MISTAKE)
    question = page.locator(".title").first.inner_text()
    expect(page.locator(".st-key-side-by-side")).to_contain_text(re.compile(f"#{truth.run_id}.*#{seen.run_id}"))
    page.go_back()
    expect(page.get_by_text("Only A is right")).to_be_visible()
    page.go_forward()
    expect(page.locator(".title").first).to_have_text(question)

    Library().remove(source="detector")
    page.reload()
    settle(page)
    expect(page.get_by_text("scene-0103 is no longer in the library")).to_be_visible()
    expect(page.locator(".title").first).to_have_text(question)


def test_the_board_marks_what_is_not_a_models_own_result(app, page, provider, monkeypatch, tmp_path):
    monkeypatch.setenv("STSG_HOME", str(app.home))
    provider.use(monkeypatch)
    count = stsg.ask("How many buses are there?", "demo-junction", 16, log=False)
    rows = [f"demo-junction,16,How many buses are there?,{1 if row < 227 else 2}" for row in range(276)]
    (file := tmp_path / "buses.csv").write_text("\n".join(["scene,frame,question,answer", *rows]))
    model = {"config": "program-only", "backend": "openai:m", "concurrency": 1}
    provider.script = [error(401, "authentication_error", "No.")]
    assert stsg.evaluate(file, name="stopped early", **model).status == "stopped"
    provider.reply = json.dumps({"program": count.program})
    provider.script = [error(400, "invalid_request_error", "Not now.")] * 3
    failing, cached = (stsg.evaluate(file, name=name, **model) for name in ("failing", "again"))
    for _ in range(3):
        stsg.evaluate(file)

    page.goto(app.link("leaderboard"))
    board = page.locator(".st-key-scores")
    expect(board).to_contain_text(f"failing #{failing.run_id} (provider failures: {failing.failures}")
    expect(board).to_contain_text(f"{cached.cached} cached")
    expect(board.locator('td[aria-colindex="2"]', has_text=re.compile(r"^82\.2$"))).to_have_count(4)
    for name in ("failing", "stopped early"):
        expect(page.locator('[class*="st-key-progress"]', has_text=name)).to_contain_text("Resume")

    def colours(chart):
        dots = page.get_by_test_id("stVegaLiteChart").nth(chart).locator('[aria-roledescription="circle"]')
        dots.first.wait_for()
        return {re.search(r"#\d+", dot.get_attribute("aria-label"))[0]: dot.get_attribute("fill") for dot in dots.all()}

    by_latency, by_cost = colours(0), colours(1)
    assert len(by_cost) == 3 < len(by_latency)
    assert by_cost.items() <= by_latency.items()
