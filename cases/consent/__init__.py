"""What a client agreed to, in which words, and until when."""
