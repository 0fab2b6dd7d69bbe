"""Raw strings to the model's inputs, in TensorFlow ops, for training, scoring and serving alike."""
