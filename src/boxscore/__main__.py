"""`python -m boxscore`."""

from boxscore.cli import main

main()
