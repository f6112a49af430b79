"""The command's exit statuses, other than 0."""

GATE_FAILED = 1
REFUSED = 2
# A shell's convention: 128 plus the signal's number.
INTERRUPTED = 130
CLOSED_PIPE = 141
