"""Writing results, reading them back, and resuming a run."""
