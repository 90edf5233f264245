"""Training the `dabs` classifier and its baselines."""
