"""Files read as documents."""
