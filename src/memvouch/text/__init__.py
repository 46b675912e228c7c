"""Sentences, terms, dates, identifiers and credentials. Nothing here runs a model."""
