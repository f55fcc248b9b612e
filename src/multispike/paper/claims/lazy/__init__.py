"""Evidence that lazy noise is the finite-N model."""
