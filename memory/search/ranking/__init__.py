"""Finds candidates, extracts their features and scores them."""
