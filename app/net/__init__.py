"""Moving bytes safely: HTTP, the address rule, file names and publishing."""
