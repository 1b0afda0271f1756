"""The diagnosis loop and its agents."""
