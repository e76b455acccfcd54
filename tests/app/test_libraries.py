"""Changing a library in the app, and reading it as the command line does."""

import numpy as np
import pytest
from app import files

from sersplat import Library, demo


def stored(user, name="lab"):
    return Library.read(user.root / "libraries" / name)


def version(user):
    return user.bench.libraries.version("lab").name


def change(user, action, substance="thiram", **fields):
    return user.post("/libraries/lab/change", action=action, substance=substance, version=version(user), **fields)


def test_each_change_is_made_and_then_undone_and_the_original_stays(user):
    original, states = (user.root / "library.csv").read_bytes(), [files.contents(user.root / "libraries")]

    def changed(action, **fields):
        change(user, action, **fields)
        states.append(files.contents(user.root / "libraries"))
        spectra = stored(user).spectra
        return spectra, np.array(spectra.names)

    before = stored(user).spectra
    thiram = before.intensities[np.array(before.names) == "thiram"]
    spectra, names = changed("leave", show=["2"])
    np.testing.assert_array_equal(spectra.intensities[names == "thiram"], thiram[[0, 2, 3]])
    spectra, names = changed("amount", show=["1", "3"], amount="2,5", unit="µM")
    assert spectra.metadata["amount"][names == "thiram"].tolist() == [2.5, 10, 2.5]
    assert "TMTD" in changed("rename", to="TMTD")[1]
    _, names = changed("rename", substance="TMTD", to="Paraquat")
    assert len(stored(user).substances) == 2 and (np.char.lower(names) == "paraquat").sum() == 7
    for state in reversed(states[:-1]):
        user.post("/libraries/lab/undo", version=version(user))
        assert files.contents(user.root / "libraries") == state
    assert "nothing to undo" in user.refused("/libraries/lab/undo", version=version(user))
    assert (user.root / "library.csv").read_bytes() == original


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"action": "amount", "amount": "-1"}, "negative"),
        ({"action": "amount", "amount": "ten"}, "must be a number"),
        ({"action": "amount", "amount": "1,000"}, "write 1000 or 1.000"),
        ({"action": "rename", "to": " "}, "a name"),
        ({"action": "leave", "version": "stale"}, "has changed"),
        ({"action": "leave", "substance": "water"}, "water"),
    ],
)
def test_a_refused_change_changes_nothing(user, fields, said):
    before = files.contents(user.root / "libraries")
    assert said in user.refused("/libraries/lab/change", **{"substance": "thiram", "version": version(user)} | fields)
    assert files.contents(user.root / "libraries") == before


@pytest.mark.parametrize("name", ["=1+1", "007", "1,2-dichloroethane", 'a "b"; c', "<b>α</b>", "NA", "a/b"])
def test_any_name_is_kept_as_typed(user, name):
    page = change(user, "rename", to=name, stay="")
    assert name in stored(user).substances
    assert "4 replicates" in user.get(page).text


def test_references_on_another_axis_are_added_as_they_are(user):
    other = demo.library(1).spectra[:1]
    other = other.replace(intensities=other.intensities[:, 5::2], shifts=other.shifts[5::2])
    files.save(user.root / "new.txt", other)
    user.post("/libraries/lab/add", references_place="new.txt", substance="diquat")
    added = stored(user).parts[-1]
    assert added.names == ["diquat"]
    np.testing.assert_allclose(added.intensities, other.intensities, atol=0.01)
    assert user.get("/libraries/lab/chart?show=diquat&show=thiram&scaled").json["packed"]


def test_a_finding_is_shown_with_its_mend(user):
    change(user, "rename", show=["1"], to="paraquat")
    assert "Call it thiram" in user.get("/libraries/lab").text
    assert "Call it thiram" in user.get("/libraries/lab?substance=paraquat").text


def test_a_folder_that_the_app_did_not_make_is_never_changed(user):
    (user.root / "libraries" / "mine").mkdir()
    files.library(user.root / "libraries" / "mine" / "library.csv")
    assert "no library" in user.refused("/libraries/mine/change", action="leave", substance="thiram")
    assert "taken" in user.refused("/libraries/", name="mine", references_place="library.csv")
    assert len(stored(user, "mine").substances) == 3
