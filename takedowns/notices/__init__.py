"""A notice's life: drafted, approved and frozen, exported or sent, answered and followed up."""
