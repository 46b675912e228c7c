"""Commands that read the memory that other tools keep."""
