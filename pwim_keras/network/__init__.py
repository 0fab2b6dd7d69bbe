"""The engine that learns from labels: the paper's model and the default."""
