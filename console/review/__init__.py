"""The Review pages: proposed pairs, decisions, consolidation runs and unused cards."""
