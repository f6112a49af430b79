"""What the media share: the wording of figures, and the analyses behind charts and reports."""
