"""Reads the memory that other tools keep, judges it, and brings it into a store."""
