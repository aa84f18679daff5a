"""Action spaces: the actions that can really be taken."""
