"""The app as a user meets it: in Chromium, by mouse and keyboard alone."""

import re

import pytest
from app import files
from playwright.sync_api import expect
from report import cases
from report.browser import chromium, settle, traces

import sersplat
from sersplat import demo
from sersplat.app.server import serving
from sersplat.cli.simulate import write_simulated

expect.set_options(timeout=120_000)
MARKUP = cases.MARKUP[0]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    """The first screen of an app in bench/. An error in a script, or a request to anywhere else, fails the test."""
    complaints, requests = [], []
    with serving(tmp_path / "bench") as served, browser.new_context() as context:
        context.set_default_timeout(120_000)
        context.on("console", lambda message: complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(str(error.error)))
        context.on("request", lambda request: requests.append(request.url))
        (page := context.new_page()).goto(served.address)
        yield page
    assert [said for said in complaints if "status of 400" not in said] == []
    assert [url for url in requests if not url.startswith((served.address.partition("?")[0], "data:", "blob:"))] == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def submit(page, name):
    with page.expect_navigation():
        press(page, name)


def choose(page, zone, path):
    with page.expect_file_chooser() as chooser:
        press(
            page.get_by_role("group", name=zone, exact=True), "Choose a folder" if path.is_dir() else re.compile("file")
        )
    chooser.value.set_files(path)


def downloaded(page, label, path):
    with page.expect_download() as download:
        page.get_by_role("link", name=label).click()
    download.value.save_as(path)
    return path


def report(page):
    return page.frame_locator("iframe")


def headline(page):
    return report(page).locator("h1").first


def analyse(page, tmp_path, without=""):
    choose(page, "The samples", tmp_path / "batch")
    choose(page, "The references", files.library(tmp_path / "lab.csv", without))
    submit(page, "Analyse")


def test_the_demo_by_keyboard_alone(page):
    def reach(name, key="Tab"):
        for _ in range(40):
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.textContent.trim()") == name:
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {name}")

    assert "token" not in page.url
    reach("Try the demo")
    expect(headline(page)).to_contain_text("15 samples")
    reach("Command")
    expect(page.locator("#command")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#command")).to_be_hidden()
    for name in ("Libraries", "simulated pesticides", "thiram", "Leave out"):
        with page.expect_navigation():
            reach(name, "Shift+Tab" if name == "Libraries" else "Tab")
    expect(page.locator("main")).to_contain_text("2 substances")
    with page.expect_navigation():
        reach("↶ Undo: leave out thiram")
    expect(page.locator("main")).to_contain_text("3 substances")


def test_a_folder_is_screened_against_limits(page, tmp_path):
    truth = files.batch(tmp_path / "batch")
    follow(page, "Limits")
    for label, typed in {
        "Name": "EU",
        "Substance of row 1": "thiram",
        "Limit of row 1": "1,5",
        "Unit of row 1": "µM",
    }.items():
        page.get_by_label(label, exact=True).fill(typed)
    submit(page, "Save the limits")
    follow(page, "Screen with them")
    analyse(page, tmp_path)
    expect(headline(page)).to_have_text("8 samples: 4 fail, 4 pass")
    result = sersplat.Result.read(downloaded(page, "CSV", tmp_path / "result.csv"))
    verdicts = dict(zip(result.samples, result.verdicts.overall, strict=True))
    follow(page, "Runs")
    expect(page.locator("tbody")).to_contain_text("4 fail, 4 pass")
    assert verdicts == {name: "fail" if held["thiram"] > 1.5 else "pass" for name, held in truth.items()}


def test_a_method_is_built_and_validated_and_then_used(page, tmp_path):
    write_simulated(demo.samples(3, seed=1, blanks=3), tmp_path)
    follow(page, "Methods")
    page.get_by_label("Name", exact=True).fill("spinach")
    choose(page, "The standards", tmp_path / "samples.csv")
    choose(page, "The table of amounts", tmp_path / "truth.csv")
    submit(page, "Build the method")
    expect(headline(page)).to_have_text("Cross-validated on 24 standards: 3 of 3 substances can be quantified")
    expect(report(page).get_by_role("columnheader", name="LOQ")).to_be_visible()
    expect(report(page).locator(".substance .main-svg").first).to_be_visible()
    follow(page, "Analyse with it")
    files.batch(tmp_path / "batch")
    choose(page, "The samples", tmp_path / "batch")
    submit(page, "Analyse")
    expect(headline(page)).to_contain_text("thiram in 4")
    expect(page.locator(".about")).to_contain_text("method spinach")


def test_an_unknown_is_found_and_named_and_the_run_is_analysed_again(page, tmp_path):
    files.batch(tmp_path / "batch", per_class=5)
    follow(page, "Libraries")
    choose(page, "The references", files.library(tmp_path / "catalogue.csv"))
    submit(page, "Create the library")
    follow(page, "Analyse")
    page.get_by_label("Library or method").select_option("new")
    analyse(page, tmp_path, without="thiram")
    expect(headline(page)).to_contain_text("unknown 1 in 20")
    submit(page, "Search your libraries")
    expect(page.locator(".hit").first).to_contain_text("thiram")
    submit(page, "Name it thiram")
    expect(page.get_by_text("Added as thiram")).to_be_visible()
    submit(page, "Analyse again")
    expect(headline(page)).to_contain_text("thiram in 20")
    expect(page.get_by_role("button", name="Search your libraries")).to_be_hidden()


def test_a_bad_file_is_named_and_the_rest_are_answered(page, tmp_path):
    files.batch(tmp_path / "batch")
    (tmp_path / "batch" / "broken.wdf").write_bytes(b"WDF1 and no more")
    press(page, "Analyse")
    expect(page.get_by_role("alert")).to_contain_text("Drop the samples")
    analyse(page, tmp_path)
    expect(headline(page)).to_contain_text("8 samples")
    expect(report(page).locator(".alarm").first).to_contain_text("broken.wdf")
    assert len(sersplat.Result.read(downloaded(page, "Excel", tmp_path / "result.xlsx"))) == 8
    report(page).locator("#samples").get_by_text("sample-2").click()
    expect(report(page).locator("#viewer .main-svg").first).to_be_visible()


def test_files_can_be_dropped(page, tmp_path):
    files.batch(tmp_path / "batch")
    paths = [tmp_path / "batch", files.save(tmp_path / "loose.txt", demo.samples(1).spectra)]
    box = page.get_by_role("group", name="The samples").bounding_box()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})
    expect(page.get_by_text("9 files: batch, loose.txt")).to_be_visible()
    choose(page, "The references", files.library(tmp_path / "lab.csv"))
    submit(page, "Analyse")
    expect(headline(page)).to_contain_text("9 samples")


def test_a_run_is_cancelled_and_another_outlasts_a_reload_in_two_tabs(page, tmp_path, gate):
    files.batch(tmp_path / "batch")
    analyse(page, tmp_path)
    expect(page.locator("#task")).to_contain_text("Held")
    press(page, "Cancel")
    expect(page.get_by_text("This run was cancelled")).to_be_visible()
    assert list((tmp_path / "bench").rglob("result.*")) == []

    submit(page, "Analyse again")
    page.reload()
    (other := page.context.new_page()).goto(page.url)
    for tab in (page, other):
        expect(tab.locator("#task")).to_contain_text("Held")
    gate.set()
    for tab in (page, other):
        expect(headline(tab)).to_contain_text("8 samples")
    follow(page, "Runs")
    expect(page.locator("tbody tr")).to_have_text([re.compile("8 samples"), re.compile("cancelled")])
    follow(page, "batch")
    expect(headline(page)).to_contain_text("8 samples")


def test_a_library_is_overlaid_and_changed_and_a_stale_tab_is_refused(page, tmp_path):
    follow(page, "Libraries")
    choose(page, "The references", files.library(tmp_path / "lab.csv"))
    submit(page, "Create the library")
    page.get_by_label("Show paraquat").uncheck()
    settle(page)
    assert list(traces(page.locator("#overlay"))) == ["thiram", "tricyclazole"]
    follow(page, "thiram")
    (other := page.context.new_page()).goto(page.url)
    page.get_by_label("Replicate 2").check()
    submit(page, "Leave out")
    expect(page.locator("main")).to_contain_text("3 replicates")
    other.get_by_label("Replicate 2").check()
    press(other, "Leave out")
    expect(other.get_by_role("alert")).to_contain_text("has changed")

    page.get_by_label("Name").fill(MARKUP)
    submit(page, "Rename or merge")
    expect(page.locator("h1")).to_have_text(MARKUP)
    follow(page, "lab")
    settle(page)
    assert MARKUP in page.locator("#overlay .legendtext").all_text_contents()
    assert MARKUP in sersplat.Library.read(tmp_path / "bench" / "libraries" / "lab").substances


def test_a_watched_folder(page, tmp_path):
    files.batch(tmp_path / "later")
    incoming = tmp_path / "bench" / "incoming"
    follow(page, "Watch")
    choose(page, "The references", files.library(tmp_path / "lab.csv"))
    submit(page, "Start watching")
    expect(page.get_by_text("Waiting for the first file")).to_be_visible()
    (incoming / "bad.wdf").write_bytes(b"WDF1 and no more")
    (tmp_path / "later" / "sample-1.txt").rename(incoming / "sample-1.txt")
    expect(page.locator("#live tbody th")).to_have_text(["sample-1"])
    expect(page.locator("#live .alarm")).to_contain_text("bad.wdf")

    page.get_by_role("switch", checked=True).click()
    expect(report(page).locator("#samples tbody th")).to_have_text(["sample-1"])
    (tmp_path / "later" / "sample-2.txt").rename(incoming / "sample-2.txt")
    page.get_by_role("switch", checked=False).click()
    expect(page.locator("#live tbody th")).to_have_text(["sample-2", "sample-1"])
