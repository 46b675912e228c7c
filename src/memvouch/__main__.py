"""`python -m memvouch`."""

from memvouch.cli import main

main()
