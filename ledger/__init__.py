"""The event-sourced application, and all the SQL."""
