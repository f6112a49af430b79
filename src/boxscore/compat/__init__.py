"""Stand-ins for the evaluators that training code already calls. Import each by its name."""
