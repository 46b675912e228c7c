"""One module for each use case. Each loads rows, asks `rules` to decide, and writes what was decided."""
