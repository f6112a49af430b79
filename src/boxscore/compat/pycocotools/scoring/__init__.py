"""The steps of a `COCOeval`: all at once on the engine, or cell by cell."""
