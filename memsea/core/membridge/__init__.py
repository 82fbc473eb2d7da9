"""MemBridge's formats, which the adapter and both importers share."""
