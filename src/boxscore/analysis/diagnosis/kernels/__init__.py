"""The hot loops of diagnosis."""
