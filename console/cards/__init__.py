"""Pages that list, show and edit cards, and that manage a project."""
