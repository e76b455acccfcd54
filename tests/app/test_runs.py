"""Runs are ordinary files, and the command that each shows repeats it."""

import io
import os
import shlex

import pytest
from app import files

import sersplat
from sersplat.app import runs
from sersplat.app.work.preview import PREVIEWED
from sersplat.report.analysis import Report


def found(path):
    frame = sersplat.Result.read(path).to_frame()
    return set(frame[frame.present].set_index(["sample", "substance"]).index)


def test_the_command_repeats_a_run_even_after_the_library_changed(user, repeat):
    before = files.contents(user.root / "batch")
    user.post("/limits/", name="EU", substance="thiram", limit="1", unit="µM")
    options = {"limits": "kept:EU", "dilution": "2,5", "exposure": "5 s", "all": "on"}
    address, folder, _ = user.run("/analyse", samples_place="batch", against="library:lab", **options)
    (user.root / "limits" / "EU.csv").unlink()
    user.post("/libraries/lab/change", action="leave", substance="thiram")
    repeat(folder)
    assert (user.root / "result.csv").read_bytes() == user.get(f"{address}/files/result.csv").data
    truly = {(sample, name) for sample, held in user.truth.items() for name, amount in held.items() if amount}
    assert found(folder / "result.csv") == found(folder / "result.xlsx") == truly
    assert files.contents(user.root / "batch") == before


def test_a_method_is_what_the_command_builds(user, repeat):
    user.run("/demo")
    standards = {f"{field}_place": f"simulated pesticides/{field}.csv" for field in ("standards", "amounts")}
    _, folder, run = user.run("/methods/", name="spinach", library="lab", **standards)
    assert run.status == "done", run.error
    repeat(folder)
    _, folder, _ = user.run("/analyse", samples_place="batch", against="method:spinach")
    sersplat.Method.load("method.sersplat").analyze("batch").save("theirs.csv")
    assert (folder / "result.csv").read_bytes() == (user.root / "theirs.csv").read_bytes()
    assert "taken" in user.refused("/methods/", name="spinach", library="lab")

    _, folder, run = user.run("/methods/", name="scaled", library="lab", internal_standard="thiram", **standards)
    assert "the internal standard (thiram) is not found" in run.error and user.bench.methods == ["spinach"]
    with pytest.raises(AssertionError, match=r"the internal standard \(thiram\) is not found"):
        repeat(folder)


def test_a_method_from_elsewhere_is_checked_and_kept(user):
    sersplat.train(user.root / "library.csv").save(user.root / "theirs.sersplat")
    assert "bad.sersplat" in user.refused("/methods/add", method=(io.BytesIO(b"no"), "bad.sersplat"))
    user.post("/methods/add", method_place="theirs.sersplat")
    assert user.bench.methods == ["theirs"]
    assert "Not validated: paraquat" in user.get("/methods/theirs/validation").text
    assert user.get("/methods/theirs/file").data == (user.root / "theirs.sersplat").read_bytes()


def test_a_run_of_only_bad_files_fails_with_their_names(user):
    address, _, run = user.run("/analyse", samples=(io.BytesIO(b"\0\1"), "broken.wdf"), against="library:lab")
    assert run.status == "failed"
    assert "broken.wdf" in user.get(address).text and str(user.root) not in run.error


def test_a_run_that_was_killed_says_so_and_can_be_tried_again(user):
    address, folder, run = user.run("/analyse", samples_place="batch", against="library:lab")
    runs.save(folder, run.model_copy(update={"status": "running"}))
    (user.root / "runs" / "damaged").mkdir()
    (user.root / "runs" / "damaged" / "run.json").write_text("{")
    assert "closed before this run ended" in user.get(address).text
    assert user.run(f"{address}/again")[2].headline == run.headline
    assert run.headline in user.get("/runs/").text


def test_every_row_and_the_tables_come_before_the_fits(user, monkeypatch):
    def write(*_):
        (folder,) = (user.root / "runs").iterdir()
        seen.append(user.site.test_client().get(f"/runs/{folder.name}/state?token=secret").json)

    seen, truth = [], files.batch(user.root / "many", per_class=4)
    monkeypatch.setattr(Report, "write", write)
    user.run("/analyse", samples_place="many", against="library:lab")
    assert len(truth) > PREVIEWED and all(name in seen[0]["live"] for name in truth)
    assert seen[0]["files"] == ["result.xlsx", "result.csv"]


def test_a_run_that_waits_its_turn_can_be_cancelled(user, gate):
    first, second = (user.post("/analyse", samples_place="batch", against="library:lab") for _ in range(2))
    user.post(f"{second}/stop")
    while user.get(f"{second}/state").json["running"]:
        gate.wait(0.01)
    assert "was cancelled" in user.get(second).text
    assert user.get(f"{first}/state").json["running"]


def test_names_in_a_command_stay_text():
    name = "it's ‘$(x)’; y"
    assert shlex.split(runs.quoted(name, powershell=False)) == [name]
    assert runs.quoted(name, powershell=True) == "'it''s ‘‘$(x)’’; y'"
    assert runs.quoted("runs/1/a.csv") == "runs/1/a.csv"
    assert (runs.quoted("a,b") == "'a,b'") == (os.name == "nt")
