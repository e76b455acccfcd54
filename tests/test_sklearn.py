import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import sersplat
from sersplat import demo
from sersplat.errors import InputError, UsageError
from sersplat.sklearn import MixtureClassifier, MixtureRegressor, SpectraTransformer

LIBRARY, KNOWN = demo.library(5), demo.samples(per_class=4)
X, SHIFTS, PRESENT = KNOWN.spectra.intensities, demo.SHIFTS, KNOWN.amounts > 0
FRAME = pd.DataFrame(X, columns=SHIFTS, index=KNOWN.spectra.names)
AMOUNTS = pd.DataFrame(KNOWN.amounts, columns=KNOWN.substances)
CHAIN = [{"name": "crop", "start": 500, "stop": 1700}, "savgol"]


@pytest.mark.parametrize("estimator", [SpectraTransformer(), MixtureClassifier(), MixtureRegressor()], ids=repr)
def test_parameters_follow_scikit_learns_rules(estimator):
    for rule in (
        "no_attributes_set_in_init",
        "get_params_invariance",
        "set_params",
        "parameters_default_constructible",
    ):
        getattr(estimator_checks, f"check_{rule}")(type(estimator).__name__, estimator)
    with pytest.raises(NotFittedError):
        (getattr(estimator, "predict", None) or estimator.transform)(FRAME)
    assert is_classifier(estimator) == isinstance(estimator, MixtureClassifier)
    assert is_regressor(estimator) == isinstance(estimator, MixtureRegressor)


@pytest.mark.parametrize(
    ("given", "shifts"),
    [
        (X, SHIFTS),
        (X[:, ::-1].tolist(), SHIFTS[::-1]),
        (pd.DataFrame(X), SHIFTS),
        (pd.DataFrame(X).add_prefix("x"), SHIFTS),
        (FRAME, None),
        (FRAME.rename(columns=str).assign(operator="a"), None),
        (KNOWN.spectra, None),
    ],
)
def test_every_form_of_input_gives_what_preprocess_gives(given, shifts):
    expected = sersplat.preprocess(KNOWN.spectra, CHAIN).intensities
    assert np.array_equal(SpectraTransformer(CHAIN, shifts=shifts).fit_transform(given), expected)


@pytest.mark.parametrize("given", [X, pd.DataFrame(X)])
def test_spectra_without_shifts_are_refused(given):
    with pytest.raises(InputError, match=r"shifts=\.\.\."):
        SpectraTransformer(CHAIN).fit(given)


def test_pandas_output_keeps_the_index_and_carries_the_new_axis():
    transformer = SpectraTransformer(CHAIN).set_output(transform="pandas")
    frame = transformer.fit_transform(FRAME)
    assert frame.index.equals(FRAME.index)
    assert np.array_equal(frame.columns.astype(float), SHIFTS[(SHIFTS >= 500) & (SHIFTS <= 1700)])
    assert transformer.transform(FRAME.iloc[:, ::2]).columns.equals(frame.columns)


def test_a_map_keeps_its_shape():
    cube = X.reshape(4, 7, -1)
    transformer, classifier = SpectraTransformer(CHAIN, shifts=SHIFTS), MixtureClassifier(LIBRARY, shifts=SHIFTS)
    assert np.array_equal(transformer.fit(X).transform(cube), transformer.transform(X).reshape(4, 7, -1))
    assert np.array_equal(classifier.fit().predict(cube), classifier.predict(X).reshape(4, 7, 3))
    assert classifier.analyze(cube).image("thiram").shape == (4, 7)


def test_the_output_is_never_the_input():
    assert not np.shares_memory(SpectraTransformer(shifts=SHIFTS).fit_transform(X), X)


def test_a_grid_reaches_a_plugins_option_through_a_pipeline():
    pipeline = make_pipeline(SpectraTransformer(["savgol"], shifts=SHIFTS), Ridge())
    search = GridSearchCV(pipeline, {"spectratransformer__savgol__window": [5, 901]}, cv=3, error_score="raise")
    scores = search.fit(X, KNOWN.amounts).cv_results_["mean_test_score"]
    assert scores[0] > 0.9 and scores[0] != scores[1]
    assert pipeline[0].options is None
    with pytest.raises(UsageError, match="no option 'widnow'"):
        clone(pipeline).set_params(spectratransformer__savgol__widnow=5).fit(X, KNOWN.amounts)


def test_the_classifier_answers_as_analyze_does_without_y():
    classifier = clone(MixtureClassifier(LIBRARY, shifts=SHIFTS)).fit()
    result = sersplat.analyze(KNOWN.spectra, LIBRARY)
    assert np.array_equal(classifier.predict(X), result.present)
    assert np.array_equal(classifier.predict_proba(X), result.probability)
    assert np.array_equal(pickle.loads(pickle.dumps(classifier)).predict(X), result.present)


@pytest.mark.parametrize("library", [LIBRARY, None])
@pytest.mark.parametrize("y", [AMOUNTS, AMOUNTS > 0, (AMOUNTS > 0).astype(int)], ids=["amounts", "bool", "int"])
def test_the_classifier_takes_amounts_or_presence_in_any_order_of_columns(library, y):
    classifier = MixtureClassifier(library).fit(FRAME, y.iloc[:, ::-1])
    assert classifier.substances_ == KNOWN.substances[::-1]
    assert (classifier.predict(FRAME)[:, ::-1] == PRESENT).mean() > 0.95
    assert classifier.score(FRAME, y) == classifier.score(FRAME, y.iloc[:, ::-1]) > 0.85


@pytest.mark.parametrize("rows", [np.ones(len(X), bool), PRESENT.sum(axis=1) > 1], ids=["with pure", "mixed only"])
def test_presence_never_passes_for_amounts(rows):
    classifier = MixtureClassifier(shifts=SHIFTS).fit(X[rows], PRESENT[rows])
    assert classifier.predict(X).shape == PRESENT.shape
    assert np.isnan(classifier.analyze(X).amount).all()


def test_the_classifier_works_in_a_grid_search_with_standard_scorers():
    grid = {"threshold__probability": [1e-300, 0.5]}
    search = GridSearchCV(MixtureClassifier(LIBRARY), grid, cv=2, error_score="raise", scoring=["f1_macro", "roc_auc"])
    results = search.set_params(refit="f1_macro").fit(FRAME, PRESENT).cv_results_
    assert search.best_score_ > 0.95 and (results["mean_test_roc_auc"] > 0.95).all()
    assert search.best_estimator_.method_.decision.options.probability == search.best_params_["threshold__probability"]


def test_one_substance_is_a_binary_problem():
    classifier, y = MixtureClassifier(LIBRARY), AMOUNTS["thiram"] > 0
    assert cross_val_score(classifier, FRAME, y, cv=2, scoring="roc_auc", error_score="raise").min() > 0.95
    assert cross_val_predict(classifier, FRAME, y, cv=2).shape == (len(X),)


def test_the_regressor_learns_amounts_from_standards_alone_behind_a_transformer():
    pipeline = make_pipeline(SpectraTransformer(CHAIN, shifts=SHIFTS), MixtureRegressor(unit="µM"))
    with pytest.raises(InputError, match="set_output"):
        pipeline.fit(X, AMOUNTS)
    pipeline.set_output(transform="pandas")
    assert cross_val_score(pipeline, X, AMOUNTS, cv=2, error_score="raise").min() > 0.85
    assert pipeline.fit(X, AMOUNTS)[-1].analyze(FRAME).units == ["µM"] * 3


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["thiram"] * len(X), "get_dummies"),
        (KNOWN.amounts[:, :2], "a column for each of paraquat"),
        (KNOWN.amounts[:5], "5 rows for 28 spectra"),
        (-KNOWN.amounts, "amounts or of presence"),
        (KNOWN.amounts * np.nan, "amounts or of presence"),
    ],
)
def test_a_wrong_y_is_refused(y, message):
    with pytest.raises(InputError, match=message):
        MixtureRegressor(LIBRARY).fit(FRAME, y)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "f1_macro"])
def test_a_classifier_of_few_substances_can_be_scored(count, scoring):
    from sklearn.metrics import get_scorer
    from synthetic import compositions, library, mixed

    amounts = compositions(30, count)
    X, y = mixed(amounts).to_frame(), (amounts > 0).astype(int)
    assert get_scorer(scoring)(MixtureClassifier(library(count)).fit(X, y), X, y) == pytest.approx(1)
