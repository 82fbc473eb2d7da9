"""The project's side of a sync: reading its cards and queuing writes, through the client."""
