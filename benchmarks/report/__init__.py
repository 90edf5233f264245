"""Benchmarks of the report: how well it finds issues, and at what cost."""
