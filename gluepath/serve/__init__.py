"""The resident cell service: one job core, with fronts for PLCs, robots and HTTP."""
