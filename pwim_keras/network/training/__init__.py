"""Training a network: its batches, devices, loop, checkpoints and observers."""
