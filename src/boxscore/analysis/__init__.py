"""Questions asked of a result. Each folder answers one kind, and `common` is what they share."""
