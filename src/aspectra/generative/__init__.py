"""DOT's language: views, templates, and the constraints on what may be written. It needs no model."""
