"""Transactions, the declaration of an operation, and all that one process holds for a store."""
