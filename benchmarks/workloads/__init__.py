"""Seeded generators of the files that the benchmarks read."""
