"""One module per topic, each with a list of `CASES`."""
