"""The systems that finished runs are sent to, one file for each kind."""
