"""What `memvouch connect` sets up for Claude Code, Codex and Cursor.

- The store is `.git/memvouch/memory.db`, with the `solo` profile. `MEMVOUCH_STORE`, or a `memory.db` in the
  working directory, overrides it, and `connect` and `doctor` warn of that.
- The scope is `repo`, and `workspace` if the session started inside a package. Lessons stay in their workspace,
  while facts and preferences hold for the repository.
- A session is a run. One that is forked, or resumed from another folder, takes on what the earlier one was
  given. A fork that keeps no transcript takes no guarded action.
- Evidence is each prompt that a person typed, and the results of shell and MCP tools, up to 8,000 characters
  each. A prompt with no sender that starts with `<` is not taken as the user's, since subagents' reports come
  that way.
- The hooks add a note once, and again only if it changes, or after a compaction or `/clear`.
- In the name of an action, `*` stands for any text in a word, and `Bash(…)` covers the PowerShell and Monitor
  tools too.
- If the store cannot be read, or takes 15 seconds, the session goes on without memory, and guarded actions are
  denied.
- A hook hands its work to the session's MCP server, which keeps the model loaded. On Windows it does the work
  itself, and needs Git Bash.

For Claude Code, `connect` edits `.claude/settings.local.json` and `.mcp.json`. `--replace-built-in` sets
`autoMemoryEnabled` to false, and `disconnect` restores it.

For Codex it edits `.codex/config.toml` and `.codex/hooks.json`, which are read only in a trusted project. It
lists memvouch's variables under `env_vars`, and sets `mcp_optional_startup_grace_ms` unless you have.

For Cursor it edits `.cursor/mcp.json` and `.cursor/hooks.json`. For a server's key, add `"env":
{"MEMVOUCH_API_KEY": "${env:MEMVOUCH_API_KEY}"}` to the entry. Cursor does not say which server a tool is from,
so `mcp__cloud__deploy` guards every MCP tool named `deploy`. A duplicated chat does not take on the first one's
taint.
"""
