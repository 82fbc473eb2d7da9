"""Moves queued writes from one local file to another."""

from memsea.client.store.replica import Replica


def move_outbox(source: Replica, target: Replica) -> None:
    """A crash between the two commits leaves copies with the same keys, which land once."""
    if source.outbox.oldest() is None:
        return
    with source.database.transaction():
        moved = [(each, source.outbox.touches_of(each)) for each in source.outbox.all()]
        with target.database.transaction(durable=True):
            for operation, touches in moved:
                if not target.outbox.find(operation.key):
                    kept = ("key", "via", "queued_at", "unanswered")
                    columns = {name: getattr(operation, name) for name in kept}
                    target.outbox.add(
                        operation.project, operation.kind, operation.fields, touches, **columns
                    )
                    target.refresh(operation.project, (touch.card_id for touch in touches))
        if not target.database.problem:
            for table in "operations", "cards", "words", "projects", "snapshots":
                source.database.rows(f"DELETE FROM {table}")
            source.database.plan_scrub()
    source.database.scrub_if_planned()
