"""What every other package builds on: settings, the database, errors, logging and text."""
