"""Fuzz targets. Each module has `seeds()` and `check(data)`. Start them with fuzz/run."""
