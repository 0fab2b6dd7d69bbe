"""All that follows a score: candidates, decisions and entities."""
