"""HTTP itself: the server, paths, parameters, limits and errors."""
