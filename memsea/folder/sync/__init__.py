"""The steps of one sync: scan the files, push their changes, and pull those of the cards."""
