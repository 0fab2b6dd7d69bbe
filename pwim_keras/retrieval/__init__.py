"""Finding candidates and scoring them: rank, link, dedupe and suggest."""
