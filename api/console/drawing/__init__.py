"""Charts, swimlanes and reports, laid out for the templates."""
