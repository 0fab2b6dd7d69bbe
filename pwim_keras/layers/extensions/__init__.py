"""The layers that the default adds to the paper's. They are not public."""
