"""The one Jira comment of a ticket, as text that any format can carry."""
