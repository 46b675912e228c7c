"""Tenants, grants, keys, policy and upkeep."""
