"""A trained model at work: the scoring graph, explanations and nearest words."""
