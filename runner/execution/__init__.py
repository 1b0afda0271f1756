"""From a planned query to a recorded result."""
