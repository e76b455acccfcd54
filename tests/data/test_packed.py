import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from synthetic import library, mixed, names

import sersplat
from sersplat import Limits, Truth
from sersplat.data.packed import PackedResult
from sersplat.pipeline import method as method_module

SUBSTANCES = 40
AMOUNTS = np.eye(6, SUBSTANCES)[np.arange(20) % 6] + 0.5 * np.eye(SUBSTANCES)[7]
BOUNDS = ("amount_high", "detection_limit")


@pytest.fixture(scope="module")
def both():
    """One run in three chunks, as plain arrays and packed."""
    method, samples = sersplat.train(library(SUBSTANCES, amount=1.0, unit="mM")), mixed(AMOUNTS)
    samples, limits = samples.replace(shape=(4, 5)), Limits(["s30"], [0.5], ["mM"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(method_module, "CHUNK_VALUES", 1)
        plain = method.analyze(samples, limits=limits)
        patch.setattr(method_module, "LARGE_LIBRARY", SUBSTANCES - 1)
        return plain, method.analyze(samples, limits=limits)


def test_the_table_images_and_fits_need_no_whole_array(both, tmp_path):
    plain, packed = both[0], pickle.loads(pickle.dumps(both[1]))
    assert isinstance(packed, PackedResult)
    pd.testing.assert_frame_equal(packed.to_frame(), plain.to_frame())
    np.testing.assert_array_equal(packed.image("s1", "amount"), plain.amount[:, 1].reshape(4, 5))
    assert list(packed.fit(17).components) == ["s5", "s7"]
    assert (repr(packed), packed._repr_html_()) == (repr(plain), plain._repr_html_())
    for name, result in (("plain", plain), ("packed", packed)):
        result.save(tmp_path / f"{name}.csv")
    assert (tmp_path / "packed.csv").read_bytes() == (tmp_path / "plain.csv").read_bytes()
    packed.save(tmp_path / "report.html")
    assert packed.plot().data
    scores = sersplat.evaluate(packed, Truth(packed.samples, names(8), AMOUNTS[:, :8], "mM"))
    assert scores.accuracy == 1
    assert scores.by_substance["s7"].support == 20
    assert not {"present", "probability", "amount"} & set(vars(packed))


def test_arrays_are_made_on_request_and_lack_only_the_bounds_of_the_unlikely(both):
    plain, packed = both[0], pickle.loads(pickle.dumps(both[1]))
    for key in ("present", "probability", "share", "amount", "amount_low", "unexplained", "verdict"):
        np.testing.assert_array_equal(getattr(packed, key), getattr(plain, key))
    np.testing.assert_equal((dict(packed.flags), dict(packed.notes)), (plain.flags, plain.notes))
    kept = (plain.probability >= 0.01) | (np.arange(SUBSTANCES) == 30)
    assert np.isfinite(plain.amount_high).all()
    for key in BOUNDS:
        np.testing.assert_array_equal(getattr(packed, key), np.where(kept, getattr(plain, key), np.nan))
    pd.testing.assert_frame_equal(replace(packed, warnings=()).to_frame(), plain.to_frame())
