"""Speaker-verification systems: one recipe a file, behind the protocol in `base`."""
