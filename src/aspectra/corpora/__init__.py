"""Labelled data: the public benchmarks, read into one example type with character offsets."""

from aspectra.corpora.loading import load_corpus, load_texts, raw_texts
from aspectra.corpora.registry import BENCHMARKS, Benchmark

__all__ = ["BENCHMARKS", "Benchmark", "load_corpus", "load_texts", "raw_texts"]
