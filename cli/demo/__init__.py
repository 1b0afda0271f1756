"""The demo: its story, its store and its incident."""
