"""Measuring a system: trials, error rates, reports, and the papers' experiments."""

from voxgauss.evaluation.result import Evaluation, Summary
from voxgauss.evaluation.run import evaluate

__all__ = ["Evaluation", "Summary", "evaluate"]
