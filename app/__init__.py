"""All of Tugline's behaviour. Internal: the public names are in `tugline` and `tasks`."""
