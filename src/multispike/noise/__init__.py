"""Sources of ∇f, where f(u) = ⟨W, u^⊗p⟩ is the noise at a unit vector u."""
