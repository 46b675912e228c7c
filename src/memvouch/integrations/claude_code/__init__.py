"""Claude Code: its hooks, and the settings that install them. Cursor and Codex share the store and the scope."""
