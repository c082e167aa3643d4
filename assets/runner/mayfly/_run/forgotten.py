"""The variables that a magic has deleted from a notebook without their having been restored."""

forgotten: set[str] = set()
