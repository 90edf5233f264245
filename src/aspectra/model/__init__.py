"""A model folder, its manifest, the engine that runs its graphs, and what all decoders share."""
