"""Keeps one internal Jira comment true for each ticket."""
