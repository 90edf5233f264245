"""Studies of DOT. Each module has `main`, and the functions that build its tables."""
