"""One folder for each method. `dora.py` and `acbs.py`, the two parts of DABS, are shared."""
