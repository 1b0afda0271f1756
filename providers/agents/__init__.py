"""What other agents emit, turned into steps.

Each format has one file, which reads it into the typed `turns`. The `assembler` alone makes steps of those.
"""
