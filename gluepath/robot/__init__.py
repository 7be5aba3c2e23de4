"""From passes to checked robot programs."""
