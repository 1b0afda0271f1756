"""Outside systems, one module or folder each."""
