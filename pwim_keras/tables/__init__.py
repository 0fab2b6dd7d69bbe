"""Files to rows, and rows to files. Nothing here imports TensorFlow."""
