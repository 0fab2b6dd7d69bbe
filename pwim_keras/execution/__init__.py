"""How work is carried out: TensorFlow's state, chunks, workers and interruptions."""
