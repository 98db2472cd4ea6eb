"""Running the parts as processes: the embedded broker and the supervisor."""
