"""Generators of cases, and the references that boxscore is compared with."""
