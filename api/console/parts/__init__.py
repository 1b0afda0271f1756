"""What the larger parts of a page show, ready for the templates of the same names."""
