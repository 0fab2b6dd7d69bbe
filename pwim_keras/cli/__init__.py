"""The `pwim` command: one module a command, and all printing."""
