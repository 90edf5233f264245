"""Varying the training sentences."""
