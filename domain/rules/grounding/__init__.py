"""What ruleset 2 adds: a step's texts are read against the evidence, and the rules judge that reading."""
