"""Commands that show memories, traces and health."""
