"""Each kind of labels, turned into the pairs that the one trainer takes, without TensorFlow."""
