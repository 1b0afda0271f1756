"""Background followers of the ledger."""
