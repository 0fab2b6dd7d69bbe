"""A trained model at work: explanations, nearest words, ranking and grouping."""
