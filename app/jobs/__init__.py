"""The job engine that every lane shares."""
