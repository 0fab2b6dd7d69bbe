"""Finding the rows that are worth comparing, by the n-grams that they share."""
