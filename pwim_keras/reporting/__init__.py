"""What a person reads about a run: its model card, its report, and pictures."""
