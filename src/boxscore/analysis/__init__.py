"""Questions asked of a result: diagnosis, intervals, comparison, thresholds, errors, slices."""
