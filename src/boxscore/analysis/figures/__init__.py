"""The summary figures taken further: by slice, under other rules, and against a minimum."""
