"""A database of enrolled speakers, and decisions on who is speaking."""

from voxgauss.verifier.results import CalibrationReport, Decision, Identification
from voxgauss.verifier.verifier import Verifier

__all__ = ["CalibrationReport", "Decision", "Identification", "Verifier"]
