"""The web console. Each package is a group of pages."""
