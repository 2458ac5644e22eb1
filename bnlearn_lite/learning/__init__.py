"""From rows to models: choosing variables, counting, estimating, updating and scoring."""
