"""Frozen values, errors and limits. Nothing here decides anything."""
