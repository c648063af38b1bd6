"""Files as pictures of their bytes, and the stacked ensemble that tells their families apart."""
