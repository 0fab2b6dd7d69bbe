"""Raw strings to the network's inputs, in TensorFlow ops."""
