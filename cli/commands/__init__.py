"""The commands. Each reads its arguments, calls, and prints."""
