"""An evaluation as tables."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple

import numpy as np

from sersplat.evaluation import AmountScores, Evaluation, Scores
from sersplat.report import wording
from sersplat.report.wording import Table, plain


def headline(evaluation: Evaluation) -> str:
    samples = len(evaluation.samples)
    right = round(evaluation.accuracy * samples)
    return f"Accuracy {evaluation.accuracy:.3f}: {right:,} of {wording.counted(samples, 'sample')} exactly right"


def substance_table(evaluation: Evaluation, most: int) -> Table:
    """Without the substances that were neither there nor called."""
    scores = {name: s for name, s in evaluation.by_substance.items() if not math.isnan(s.f1)}
    return _score_table("By substance", "substance", scores, most)


def class_table(evaluation: Evaluation, most: int) -> Table:
    return _score_table("By class (a set of substances)", "class", evaluation.by_class, most)


def mistake_table(evaluation: Evaluation, most: int) -> Table:
    """The confusion matrix off its diagonal."""
    mistakes = Counter({pair: count for pair, count in evaluation.confusion.items() if pair[0] != pair[1]})
    rows = [[plain(true), plain(called), f"{count:,}"] for (true, called), count in mistakes.most_common(most)]
    return Table("Confusion", ["truly", "called", "samples"], rows, ("samples",), _omitted(len(mistakes), most))


def wrong_sample_table(evaluation: Evaluation, most: int) -> Table:
    there, names = evaluation.there, np.array(evaluation.substances, dtype=object)
    wrong = np.flatnonzero((there != evaluation.present).any(axis=1))

    def named(row: int, mask: np.ndarray) -> str:
        chances = map(wording.chance, evaluation.probability[row, mask])
        return plain(", ".join(f"{name} ({p})" if p else name for name, p in zip(names[mask], chances, strict=True)))

    rows = [
        [plain(evaluation.samples[row]), named(row, there[row] & ~called), named(row, called & ~there[row])]
        for row, called in zip(wrong[:most], evaluation.present[wrong[:most]], strict=True)
    ]
    header = ["sample", "missed (probability)", "falsely called (probability)"]
    return Table("Samples that are wrong", header, rows, note=_omitted(len(wrong), most))


def amount_headline(evaluation: Evaluation) -> str:
    """Empty unless both the result and the truth have amounts."""
    if not (overall := evaluation.overall_amounts):
        return ""
    said = f"RMSE {wording.quantity(overall.rmse, plain(evaluation.unit))}"
    said += "" if math.isnan(overall.coverage) else f", with {overall.coverage:.0%} of true amounts in their intervals"
    if faulty := [plain(name) for name, scores in evaluation.amounts.items() if scores.faults]:
        return f"{said}: the calibration does not hold for {wording.listed(faulty, 3)}"
    return said + ": the intervals are too narrow" * bool(overall.faults)


def amount_table(evaluation: Evaluation, most: int) -> Table:
    def row(name: str, scores: AmountScores) -> list[str]:
        tested = not (math.isnan(scores.coverage) and math.isnan(scores.expected))
        return [
            plain(name),
            wording.number(scores.rmse),
            wording.number(scores.expected),
            _fraction(scores.r2),
            _fraction(scores.coverage),
            wording.number(scores.bias, 2),
            "; ".join(scores.faults) or "holds" * tested,
        ]

    scored = evaluation.amounts
    names = [name for name in commonest(evaluation) if name in scored]
    rows = [row(name, scored[name]) for name in names[:most]]
    if len(scored) > 1 and (overall := evaluation.overall_amounts):
        rows.append([*row("(all)", overall)[:-1], ""])
    header = ["substance", "RMSE", "validated RMSE", "R²", "coverage", "bias", "calibration"]
    note = "RMSE and bias are in the truth's unit. Coverage: true amounts inside their 95% interval. "
    note += "A calibration holds unless the samples contradict it by more than chance allows. "
    note += _omitted(len(names), most)
    return Table("Amounts", header, rows, tuple(header[1:-1]), note.strip())


def verdict_table(evaluation: Evaluation, most: int) -> Table:
    scored = evaluation.by_limit
    rows = [[plain(name), *(f"{count:,}" for count in astuple(counts))] for name, counts in scored.items()][:most]
    header = ["limit of", "right", "inconclusive", "wrongly passed", "wrongly failed"]
    return Table("Verdicts", header, rows, tuple(header[1:]), _omitted(len(scored), most))


def calibration(evaluation: Evaluation) -> str:
    error = evaluation.calibration_error
    if math.isnan(error):
        return ""
    text = f"Calibration error {error:.3f}: the mean gap between a probability and how often such calls were true."
    if np.isnan(evaluation.probability[:, evaluation.present.any(axis=0)]).any():
        text += " It leaves out the substances that were not found: analyse with --all to count those."
    return text


def commonest(evaluation: Evaluation) -> list[str]:
    """The substances that were there or called, most often there first."""
    counts = evaluation.there.sum(axis=0)
    seen = evaluation.present.any(axis=0) | (counts > 0)
    return [evaluation.substances[place] for place in np.argsort(-counts, kind="stable") if seen[place]]


def _score_table(title: str, what: str, scores: Mapping[str, Scores], most: int) -> Table:
    kept = set(sorted(scores, key=lambda name: -scores[name].support)[:most])
    rows = [
        [plain(name), *map(_fraction, (s.precision, s.recall, s.f1)), f"{s.support:,}"]
        for name, s in scores.items()
        if name in kept
    ]
    header = [what, "precision", "recall", "F1", "samples"]
    return Table(title, header, rows, tuple(header[1:]), _omitted(len(scores), most))


def _fraction(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.3f}"


def _omitted(count: int, most: int) -> str:
    return f"{count - most:,} more are not listed." if count > most else ""
