"""Limits on agents' requests and on password guesses."""
