"""Nearest-neighbour search from many cards at once."""
