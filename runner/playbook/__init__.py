"""The default agents. They need no model: a playbook names the signals, and code does the analysis."""
