"""From raw layers to explained targets in one step."""
