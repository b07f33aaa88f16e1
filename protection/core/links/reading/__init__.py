"""The steps that find an address among other text, before it is unwrapped and checked."""
