import numpy as np

from sersplat.references import similarity


def test_the_nearest_is_the_same_whether_or_not_shapes_have_the_usual_range(monkeypatch):
    monkeypatch.setattr(similarity, "_PAIRS", 200)
    shapes = np.random.default_rng(0).normal(size=(40, 30))
    shapes[:, :2] = shapes[::5, 20:] = shapes[3, :12] = np.nan
    shapes /= np.sqrt(np.nansum(shapes**2, axis=1, keepdims=True))
    expected = similarity.cosines(shapes, shapes) * (1 - np.eye(40))
    nearest, alike = similarity.most_similar(shapes, shapes, np.arange(40))
    np.testing.assert_array_equal(nearest, expected.argmax(axis=1))
    np.testing.assert_allclose(alike, expected.max(axis=1))
