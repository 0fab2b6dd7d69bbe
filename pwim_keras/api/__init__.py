"""The Python calls behind the commands. Only here is an engine chosen or opened."""
