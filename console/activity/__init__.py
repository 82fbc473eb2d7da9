"""The Activity page: recent changes, charts and the state of embedding."""
