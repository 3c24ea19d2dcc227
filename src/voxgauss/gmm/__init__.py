"""Gaussian mixtures: model, statistics, training, adaptation and scoring. It knows no audio."""
