"""Loads and runs a prepared model."""
