"""A run and its scenarios: events, state, and what is derived from them."""
