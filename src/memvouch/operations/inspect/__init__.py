"""Looking at memories, traces, health and the ledger. Nothing here changes a memory."""
