"""The paper's model, and what the default adds to it."""
