"""Searching for what a run could not explain, and adding it to a library."""

import numpy as np
import pandas as pd
import pytest
from app import files

from sersplat import Library, train


@pytest.fixture
def short(user):
    """A second library, that lacks thiram."""
    user.post("/libraries/", name="short", references_place=files.library(user.root / "short.csv", "thiram").name)
    return user.root / "libraries" / "short"


def test_a_component_is_named_once_and_without_an_amount_and_that_can_be_undone(user, short, repeat):
    files.batch(user.root / "many", per_class=5)
    analysis, *_ = user.run("/analyse", samples_place="many", against="library:short")
    search, folder, run = user.run(f"{analysis}/search")
    assert run.hits["unknown 1"][0][0] == "thiram"
    repeat(folder)
    assert (user.root / "result.csv").read_bytes() == (folder / "result.csv").read_bytes()

    assert "has paraquat already" in user.refused(f"{search}/name", component="unknown 1", substance="Paraquat")
    assert "a name" in user.refused(f"{search}/name", component="unknown 1", substance=" ")
    user.post(f"{search}/name", component="unknown 1", substance="<i>TMTD")
    added = (spectra := Library.read(short).spectra)[np.array(spectra.names) == "<i>TMTD"]
    assert len(added) == 1 and np.isnan(added.metadata["amount"]).all()
    assert "Added as &lt;i&gt;TMTD" in user.get(search).text
    user.post("/libraries/short/undo")
    assert "Added as" not in user.get(search).text


def test_too_few_samples_to_learn_from_have_their_residuals_searched(user, short, repeat):
    name = next(name for name, held in user.truth.items() if held["thiram"] and held["paraquat"])
    analysis, _, run = user.run("/analyse", samples_place=f"batch/{name}.txt", against="library:short")
    assert (run.components, run.unexplained) == ([], 1)
    search, folder, run = user.run(f"{analysis}/search")
    assert run.hits[""][0][0] == "thiram"
    repeat(folder)
    assert (user.root / "result.csv").read_bytes() == (folder / "result.csv").read_bytes()
    user.post(f"{search}/name", substance="thiram")
    assert "Added thiram" in user.get(search).text
    _, folder, run = user.run(f"{analysis}/again")
    thiram = pd.read_csv(folder / "result.csv").set_index("substance").loc["thiram"]
    assert run.unexplained == 0 and thiram.present and np.isnan(thiram.amount)


def test_a_method_is_searched_beyond_but_never_changed(user, short):
    (user.root / "methods").mkdir()
    train(short).save(user.root / "methods" / "short.sersplat")
    analysis, *_ = user.run("/analyse", samples_place="batch", against="method:short")
    search, _, run = user.run(f"{analysis}/search")
    assert run.hits[""][0][0] == "thiram" and "A method is fixed" in user.get(search).text
    assert "fixed" in user.refused(f"{search}/name", substance="thiram")


def test_with_no_library_at_all_the_named_components_become_one(new_user):
    user = new_user
    files.batch(user.root / "many", per_class=5)
    analysis, _, run = user.run("/analyse", samples_place="many", against="none")
    search, *_ = user.run(f"{analysis}/search")
    for each, name in zip(run.components, "ABC", strict=True):
        assert f"Name for {each.name}" in user.get(search).text
        user.post(f"{search}/name", component=each.name, substance=name)
    run = user.run(f"{analysis}/again")[2]
    assert (run.against, run.components) == ("From many", [])
    assert "A in 20" in run.headline


def test_samples_can_be_only_searched(user):
    address, folder, _ = user.run("/analyse", samples_place="batch", against="library:lab", search="")
    first = pd.read_csv(folder / "result.csv").query("rank == 1").set_index("sample").substance
    pure = {sample: name for sample, held in user.truth.items() for name, amount in held.items() if amount == 10}
    assert len(pure) == 3 and first[list(pure)].to_dict() == pure
    assert user.run(f"{address}/again")[2].headline == "8 samples searched in 3 substances"
