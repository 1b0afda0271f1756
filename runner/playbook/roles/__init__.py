"""The agents that follow playbooks, one file for each role."""
