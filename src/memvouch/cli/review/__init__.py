"""Commands for what waits for a person."""
