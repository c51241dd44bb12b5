"""Fitting each model of a bundle."""
