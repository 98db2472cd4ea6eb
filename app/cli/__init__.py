"""The command line. Modules here import little until a command runs."""
