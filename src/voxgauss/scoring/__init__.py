"""Normalisation, calibration and metrics. Works on arrays of scores alone."""
