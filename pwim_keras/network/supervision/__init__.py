"""Each kind of label, made into pairs to train on."""
