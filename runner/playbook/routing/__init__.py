"""From an alert or a ticket to the playbooks, instances and window that it is about."""
