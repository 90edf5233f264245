"""The feedback corpus: model-labelled sentences, kept as places in public reviews and without their text."""

import hashlib


def fingerprint(review: str) -> str:
    """How the corpus names a review."""
    return hashlib.sha256(review.strip().encode()).hexdigest()[:10]
