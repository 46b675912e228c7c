"""Every command, where it lives and its line in `--help`. A module is imported only when its command runs."""

from typing import NamedTuple


class Entry(NamedTuple):
    target: str
    """`module:attribute`, within this package."""
    summary: str


SECTIONS: dict[str, dict[str, Entry]] = {
    "Start": {
        "init": Entry("admin.setup:init", "Create a store."),
        "demo": Entry("demo:demo", "Look around a store that is filled with examples."),
        "connect": Entry("agents.connect:connect", "Give a coding agent this memory."),
        "disconnect": Entry("agents.connect:disconnect", "Undo `connect`."),
        "doctor": Entry("admin.doctor:doctor", "Check the installation, and say how to mend it."),
    },
    "Remember and recall": {
        "remember": Entry("write.remember:remember", "Write one note."),
        "ingest": Entry("write.ingest:ingest", "Store chat transcripts and documents."),
        "submit": Entry("write.submit:submit", "Propose a memory from a YAML candidate file."),
        "recall": Entry("recall:recall", "Show what an agent would be given for a question."),
        "profile": Entry("recall:profile", "Show what an agent is given with any request."),
    },
    "Decide": {
        "review": Entry("review.decisions:review", "Approve or reject what waits for a person."),
        "actions": Entry("review.actions:actions", "Approve or reject guarded actions."),
        "console": Entry("review.console:console", "Review and inspect in a browser."),
        "grant": Entry("admin.grants:grant", "Give someone a role or an audience label."),
        "withdraw": Entry("admin.grants:withdraw", "Take a role or an audience label away."),
        "grants": Entry("admin.grants:list_", "List the roles and audience labels in force."),
        "policy": Entry("admin.setup:policy", "Show or change the policy."),
    },
    "Inspect": {
        "list": Entry("inspect.browse:list_", "List memories."),
        "show": Entry("inspect.browse:show", "Show a memory with its evidence and history."),
        "why": Entry("inspect.traces:why", "Explain why a run was or was not given a memory."),
        "correct": Entry("inspect.readings:correct", "Say what a memory asserts, where it was misread."),
        "runs": Entry("inspect.traces:list_", "List runs."),
        "trace": Entry("inspect.traces:trace", "Show what a run was given, wrote and did."),
        "verify": Entry("inspect.ledger:verify", "Check that the ledger has not been altered."),
        "checkpoint": Entry("inspect.ledger:checkpoint", "Print the ledger's head, to keep elsewhere."),
    },
    "Take back": {
        "withhold": Entry("lifecycle.undo:withhold", "Keep a doubtful memory from every run, reversibly."),
        "reinstate": Entry("lifecycle.undo:reinstate", "Undo `withhold`."),
        "rollback": Entry("lifecycle.undo:rollback", "Go back to a memory's previous wording."),
        "revoke": Entry("lifecycle.revoke:revoke", "Stop a memory and all that derives from it."),
        "restrict": Entry("lifecycle.narrow:restrict", "Limit a memory to an audience."),
        "source-changed": Entry(
            "lifecycle.narrow:source_changed", "Withhold what depends on a source that changed."
        ),
        "recheck": Entry("lifecycle.narrow:recheck", "Run the probes of due and suspect memories."),
        "incidents": Entry("lifecycle.incidents:incidents", "Find and withhold what some runs were given."),
        "follow-ups": Entry("lifecycle.revoke:follow_ups", "List and close what a revocation left to check."),
        "forget": Entry("lifecycle.forget:forget", "Erase or withhold what matches in one scope."),
        "unforget": Entry("lifecycle.forget:unforget", "List or undo what a scope was asked to forget."),
        "archive": Entry("lifecycle.erase:archive", "Move a memory to the restricted archive."),
        "erase": Entry("lifecycle.erase:erase", "Destroy the text of a memory, a scope or a person."),
    },
    "Memory that other tools keep": {
        "audit": Entry("audit.commands:audit", "Show what is dangerous in an agent's present memory."),
        "gate": Entry("audit.commands:gate", "Fail CI unless memory has a source, a scope and a date."),
        "import": Entry("audit.commands:import_", "Bring another tool's memory through the write gate."),
    },
    "Learn from feedback": {
        "feedback": Entry("learning.feedback:feedback", "Record and label feedback on runs."),
        "diagnose": Entry("learning.feedback:diagnose", "Say where a failed task lost its lesson."),
        "improve": Entry("learning.improve:improve", "Propose and evaluate lessons from past runs."),
        "eval": Entry("learning.evaluate:eval_", "Compare an agent with and without a change."),
        "cases": Entry("learning.cases:cases", "Turn incidents and corrections into regression cases."),
        "releases": Entry("learning.releases:releases", "Put prompts and examples live, or roll them back."),
        "training": Entry("learning.training:training", "Propose training data, and track what it entered."),
    },
    "Serve": {
        "mcp": Entry("agents.mcp:mcp", "Serve memory to an MCP client."),
        "hook": Entry("agents.hook:hook", "Answer a coding agent's hook."),
        "serve": Entry("admin.serve:serve", "Run the HTTP server."),
        "worker": Entry("admin.serve:worker", "Do a server's background work."),
        "status": Entry("inspect.status:status", "Show a store's health."),
        "keys": Entry("admin.keys:keys", "Create and revoke API keys."),
    },
    "Keep the store": {
        "export": Entry("admin.transfer:export", "Write out the store, or all that is held on a person."),
        "load": Entry("admin.transfer:load", "Read an export into an empty store."),
        "move": Entry("admin.move:move", "Copy a store to another database."),
        "backup": Entry("admin.upkeep:backup", "Copy the database while it is in use."),
        "restore": Entry("admin.upkeep:restore", "Put a backup back, undoing no revocation."),
        "reindex": Entry("admin.upkeep:reindex", "Rebuild the search index."),
        "sweep": Entry("admin.upkeep:sweep", "Apply retention periods and tidy up."),
        "schema": Entry("admin.schema:schema", "Print the JSON Schema of a file format."),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
