"""A release's life: its record, and installing, updating, verifying, enabling and removing it."""
