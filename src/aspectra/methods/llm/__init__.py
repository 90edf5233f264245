"""A prompted LLM behind an OpenAI-compatible endpoint: the papers' baseline, and a labeller."""

from aspectra.methods.llm.analyzer import LlmAnalyzer, load

__all__ = ["LlmAnalyzer", "load"]
