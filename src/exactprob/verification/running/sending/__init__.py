"""A solver and all that it relies on, copied to another process."""
