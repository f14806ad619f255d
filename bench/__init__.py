"""Posse beside its peers and the floor. Run it with `./dev bench`."""
