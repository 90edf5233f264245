"""Strict and overlap scores, each with a bootstrap interval and a signature of all that affects it."""

from aspectra.scoring.comparison import Comparison, compare
from aspectra.scoring.confidence import Calibration, calibration
from aspectra.scoring.evaluation import Evaluation, evaluate
from aspectra.scoring.extraction import KindScore, Score, score, score_kinds
from aspectra.scoring.given import GivenScore, score_given
from aspectra.scoring.tasks import main_task

__all__ = [
    "Calibration",
    "Comparison",
    "Evaluation",
    "GivenScore",
    "KindScore",
    "Score",
    "calibration",
    "compare",
    "evaluate",
    "main_task",
    "score",
    "score_given",
    "score_kinds",
]
