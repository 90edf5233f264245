"""Studies of `spans`. Each module has `main`, and the functions that build its tables."""
