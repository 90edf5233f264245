"""Training the `spans` extractor."""
