"""Exports of labelling tools. Each reader fills an `Export`, and `objects` builds the table."""
