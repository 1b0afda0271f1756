"""Jira Service Management, Cloud (REST v3, ADF) and Data Center (REST v2, wiki markup)."""
