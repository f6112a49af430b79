"""Loops over the caller's own Python objects. They need the GIL, and check what they read."""
