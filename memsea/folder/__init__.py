"""Keeps a folder of Markdown files and a project's cards in sync, in both directions.

`service.sync` locks the folder and checks the account. `sync.runner` then takes these steps:

1. `project.remote` sends the outbox, and reads which cards have changed.
2. `sync.scan` finds the files that are new, changed or missing.
3. `sync.push` queues their changes as writes, which are sent at once if the server is up.
4. `sync.pull` writes and removes files through `disk`. The file of a conflict goes to conflicts/.
5. `state` saves hashes of both sides, against which the next sync finds changes.
"""
