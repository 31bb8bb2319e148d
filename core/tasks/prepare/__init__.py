"""Making evidence from vectors, samples and images."""
