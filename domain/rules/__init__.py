"""The contract's rules, one file for each of its groups."""
