#!/usr/bin/env python
"""The same as the `protection` command."""

from protection.cli import main

if __name__ == "__main__":
    main()
