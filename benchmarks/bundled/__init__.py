"""Making the bundled model: its backbone, its labels and its folder."""
