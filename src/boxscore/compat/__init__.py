"""Stand-ins for the evaluators that training code already calls. Each is imported by its own name."""
