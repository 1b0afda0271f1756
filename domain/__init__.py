"""Steps, masking, policy, rules, events and aggregates. Pure: no I/O, no clock, no randomness."""
