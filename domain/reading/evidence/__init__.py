"""A step's evidence, laid out for looking things up: its text, numbers, times, rows and series."""
