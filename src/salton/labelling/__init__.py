"""The labels that an index keeps, and how they follow documents whose ids shift."""
