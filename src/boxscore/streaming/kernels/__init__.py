"""Hot loops, in Cython's pure Python mode."""
