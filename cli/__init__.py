"""The causelog command: reads settings and wires everything."""
