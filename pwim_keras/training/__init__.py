"""Training a run: its plan, batches, devices, loop, checkpoints and observers."""
