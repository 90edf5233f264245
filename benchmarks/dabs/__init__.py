"""Studies of DABS. Each module has `main`, and the functions that build its tables."""
