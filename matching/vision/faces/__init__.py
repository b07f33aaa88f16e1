"""Finding faces, turning them into vectors, and comparing those."""
