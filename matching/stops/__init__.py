"""Works out all that belongs to an item that may show a minor, and keeps it stopped."""
