"""The problem: the model, its objective, the manifold, starts and what theory predicts."""
