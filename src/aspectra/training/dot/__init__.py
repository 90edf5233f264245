"""Training the `dot` generator, and MvP and Paraphrase as its settings."""
