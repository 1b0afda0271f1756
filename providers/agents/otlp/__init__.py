"""OpenTelemetry traces of agents.

`wire` decodes a request. `reading` keeps what matters of each span, with one file for each convention that frameworks
follow. `traces` makes turns of a trace's spans, and `progress` knows which of them a run already has.
"""
