"""Files that a visitor takes away."""
