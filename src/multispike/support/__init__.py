"""Input checks and the limits of the machine, which every layer uses."""
