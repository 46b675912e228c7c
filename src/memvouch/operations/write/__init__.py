"""Writing evidence and memories: understand, load, decide, commit."""
