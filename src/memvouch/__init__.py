"""Long-term memory for AI agents that a team can vouch for."""
