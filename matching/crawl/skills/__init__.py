"""Skills: small extractors for one site, written by staff or by a language model."""
