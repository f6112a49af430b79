"""Hot loops, in Cython's pure Python mode. They trust their arguments: callers check them."""
