"""The page, in a real browser."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from photos import box, save, scene
from playwright.sync_api import expect, sync_playwright
from review_kit import WORDS, finding, findings_file, place

import mt_labels as mt
from mt_labels.viz.review import open_review

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("MT_LABELS_BROWSER") or shutil.which("chromium")
    if not path:
        pytest.skip("chromium is not on PATH, and $MT_LABELS_BROWSER names no other")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def new_page(browser):
    """Any script error, and any request that leaves the server, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))

    def opened(address):
        page = context.new_page()
        page.goto(address)
        return page

    yield opened
    context.close()
    assert faults == []


@contextmanager
def command(*arguments):
    line = [sys.executable, "-m", "mt_labels.cli", "review", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def at(page, position):
    expect(page.locator("#position")).to_have_text(position)


def on_screen(page, x, y):
    """Where a point of a 400 x 260 photo is, once the photo has been placed."""
    expect(page.locator(".sheet")).to_have_css("width", "400px")
    sheet = page.locator(".sheet").bounding_box()
    return sheet["x"] + x * sheet["width"] / 400, sheet["y"] + y * sheet["height"] / 260


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def open_photo(new_page, review, name="train/a"):
    page = new_page(review.address)
    page.locator(f'.card[title="{name}"]').click()
    return page


def test_fix_each_kind_edit_an_outline_kill_resume_and_build(new_page, source, out, tmp_path, cli):
    moved, new = (place(2) + 6).tolist(), place(6).tolist()
    findings = findings_file(
        tmp_path / "audit.json",
        finding("wrong-text", 1, text="CLOSED"),
        finding("missing-label", None, polygon=new, text="NEW"),
        finding("misplaced", 2, polygon=moved),
        finding("no-text", 3),
        finding("wrong-text", 5, text="FIRE"),
        finding("wrong-text", 4, text="BLUE"),
        finding("wrong-text", 0, text="OVEN"),
        finding("missing-label", None, polygon=place(8).tolist(), text="SMALL"),
    )
    arguments = (source, "--out", out, "--findings", findings)
    with command(*arguments) as (process, address):
        page = new_page(address)
        expect(page.locator("#label-text mark")).to_have_text("0")
        for number, key in enumerate(["Enter"] * 4 + ["Space"], 1):
            at(page, f"{number} of 8")
            page.keyboard.press(key)
        at(page, "6 of 8")
        page.keyboard.press("ArrowUp")
        drag(page, place(4)[2], (240, 140))
        saved(page)
        process.kill()
        process.wait()
        page.keyboard.press("Delete")
        expect(page.locator("#trouble")).to_be_visible()
        expect(page.locator("#saved")).to_have_text("Not saved")
    assert mt.read_dataset(out)["a"].texts == ["OPEN", "CLOSED", "SHIFTED", "BLUR", "FINE", "NEW"]

    with command(*arguments) as (process, address):
        page = new_page(address)
        expect(page.locator("#left")).to_have_text("3 of 8 findings left")
        at(page, "6 of 8")
        page.keyboard.press("ArrowDown")
        at(page, "7 of 8")
        page.keyboard.type("Now open")
        page.keyboard.press("Enter")
        at(page, "8 of 8")
        page.keyboard.press("ArrowDown")
        expect(page.locator(".empty h2")).to_have_text("Nothing is left in this list")
        saved(page)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0

    assert cli("build", out, "--out", "cache.zarr", "--workers", 1).code == 0
    built = mt.open_cache("cache.zarr").labels("train/a")
    assert built.texts == ["Now open", "CLOSED", "SHIFTED", "BLUR", "FINE", "NEW", "SMALL"]
    assert np.flatnonzero(built.ignore).tolist() == [3, 6]
    assert (built.polygons[2].tolist(), built.polygons[5].tolist()) == (moved, new)
    assert np.allclose(built.polygons[3], [*place(4)[:2], (240, 140), place(4)[3]], atol=1)


def test_undo_goes_back_to_the_finding_and_outlives_a_reload(new_page, source, out, tmp_path):
    findings = findings_file(tmp_path / "f.json", finding("no-text", 3), finding("no-text", 4))
    with open_review(source, out, findings=findings) as review:
        page = new_page(review.address)
        for key, position, texts in (
            ("Delete", "2 of 2", 5),
            ("Control+z", "1 of 2", 6),
            ("Control+y", "1 of 2", 5),
        ):
            expect(page.locator("#position")).to_be_visible()
            page.keyboard.press(key)
            saved(page)
            at(page, position)
            assert len(mt.read_dataset(out)["a"].texts) == texts
        page.reload()
        page.locator("#undo:enabled").click()
        expect(page.locator("#text")).to_have_value("GHOST")
    assert mt.read_dataset(out)["a"].texts == WORDS


def test_vertices_texts_and_classes_are_edited_in_the_photo(new_page, source, out):
    with open_review(source, out) as review:
        page = open_photo(new_page, review)
        page.mouse.click(*on_screen(page, 60, 45))
        drag(page, (65, 30), (65, 15))  # The middle of the top edge becomes a vertex.
        page.mouse.click(*on_screen(page, 20, 60), button="right")
        drag(page, (80, 35), (90, 45))
        page.keyboard.press("Enter")
        page.keyboard.type("SHUT")
        page.locator("#class").fill("sign")
        page.mouse.move(*on_screen(page, 180, 45))
        page.mouse.wheel(0, -200)
        page.mouse.down()
        page.mouse.up()
        expect(page.locator("#text")).to_have_value("CL0SED")
        page.keyboard.press("Delete")
        saved(page)
        page.keyboard.press("o")
        expect(page.locator(".overlay")).to_have_js_property("naturalHeight", 640, timeout=200_000)
    sample = mt.read_dataset(out)["a"]
    assert (sample.texts, sample.classes[0]) == (["SHUT", *WORDS[2:]], "sign")
    assert np.allclose(sample.polygons[0], [(30, 40), (75, 25), (120, 40), (120, 70)], atol=1)


def test_a_drawn_outline_gets_its_text_from_the_recogniser(new_page, source, out):
    def recogniser(image, outline):
        return f"{len(outline)} on {image.shape[1]}"

    with open_review(source, out, recogniser=recogniser) as review:
        page = open_photo(new_page, review, "train/bare")
        on_screen(page, 0, 0)
        page.keyboard.press("d")
        drag(page, (150, 80), (50, 40))
        expect(page.locator("#text")).to_have_value("4 on 400")
        page.keyboard.press("Enter")
        page.keyboard.press("d")
        for corner in ((50, 150), (200, 130), (120, 220)):
            page.mouse.click(*on_screen(page, *corner))
        page.keyboard.press("Enter")
        expect(page.locator("#text")).to_have_value("3 on 400")
        saved(page)
        sample = mt.read_dataset(out)["train/bare"]
        assert sample.texts == ["4 on 400", "3 on 400"]
        assert np.allclose(sample.polygons[0], box(50, 40, 100, 40), atol=1)
        page.locator("#undo").click()
        saved(page)
    assert mt.read_dataset(out)["train/bare"].texts == ["4 on 400"]


def test_a_models_labels_are_confirmed_least_sure_first_and_stay_text(new_page, out, tmp_path):
    markup = '<img src=x onerror="window.ran=1">'
    photo = save(scene(0, (400, 260)), tmp_path / "a.jpg")
    about = {"scores": [0.9, 0.2, 0.5], "model_labelled": [True] * 3, "classes": [markup] * 3}
    texts = ["SURE", markup, "FAIR"]
    sample = mt.Sample(markup, list(map(place, range(3))), texts, image_path=photo, **about)
    with open_review([sample], out) as review:
        page = new_page(review.address)
        page.get_by_label("State").select_option("model")
        expect(page.locator(".card b")).to_have_text([markup, "FAIR", "SURE"])
        page.locator(".card").first.click()
        expect(page.locator("#label-text")).to_have_text(markup)
        page.keyboard.press("Enter")
        expect(page.locator("#left")).to_have_text("2 model-labelled")
        assert mt.read_dataset(out)[0].model_labelled.tolist() == [True, False, True]
        at(page, "2 of 3")
        page.keyboard.press("ArrowUp")
        expect(page.locator("h2")).to_have_text(markup)
        page.get_by_text("Confirm all").click()
        saved(page)
        assert page.evaluate("window.ran") is None
    assert not mt.read_dataset(out)[0].model_labelled.any()


def test_the_second_tab_is_told_and_shown_what_the_first_did(new_page, source, out):
    with open_review(source, out) as review:
        first, second = open_photo(new_page, review), open_photo(new_page, review)
        for page in (first, second):
            page.mouse.click(*on_screen(page, 60, 45))
        for page, text, state in ((first, "FIRST", "Saved"), (second, "SECOND", "Not saved")):
            page.locator("#text").fill(text)
            page.keyboard.press("Enter")
            expect(page.locator("#saved")).to_have_text(state)
        expect(second.locator("#toast")).to_contain_text("Another tab")
        expect(second.locator("#text")).to_have_value("FIRST")
    assert mt.read_dataset(out)["a"].texts[0] == "FIRST"
