"""Causelog: the audit ledger for AI on-call diagnosis."""
