"""Exports of labelling tools. Each reader lists what was drawn, and `objects` builds the table."""
