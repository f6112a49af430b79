"""What the analyses share: their answers' base, checks on arguments, and the image table."""
