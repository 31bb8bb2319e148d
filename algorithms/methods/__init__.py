"""Model: from evidence to a prospectivity map."""
