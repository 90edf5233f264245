"""Training a model and writing its folder. Needs the `train` extra; the runtime never imports this."""
