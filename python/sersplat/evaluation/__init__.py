"""A result against the truth."""

from sersplat.evaluation.matching import evaluate
from sersplat.evaluation.scores import AmountScores, Evaluation, Scores, VerdictScores

__all__ = ["AmountScores", "Evaluation", "Scores", "VerdictScores", "evaluate"]
