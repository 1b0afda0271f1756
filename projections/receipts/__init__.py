"""How much of a conclusion was found in the evidence, and where. Every report, page and comment shares this."""
