"""What waits for a person, and their decisions on it."""
