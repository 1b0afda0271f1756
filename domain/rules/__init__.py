"""The contract's rules, one file for each of its groups. `rulesets` lists which of them judge each step."""
