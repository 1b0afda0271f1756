"""The last question of a scenario: what changed in a suspect workload, and what is wrong with it or around it."""
