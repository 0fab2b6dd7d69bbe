"""Files and corpora to pairs, and splits. Nothing here imports TensorFlow."""
