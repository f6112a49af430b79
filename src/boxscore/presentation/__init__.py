"""One folder or module for each medium. The layers before this one never print."""
