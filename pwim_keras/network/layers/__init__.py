"""What the default model adds to the paper's layers."""
