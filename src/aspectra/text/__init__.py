"""From a raw string to the sentences, words and tokens that a model reads, and back to offsets."""
