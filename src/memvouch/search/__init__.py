"""Finds and ranks candidates. It only proposes ids: `rules` decides every winner."""
