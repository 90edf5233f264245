"""The torch modules. Shapes in comments: b sentences, n tokens, w words, d width, k levels, q queries."""
