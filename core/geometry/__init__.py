"""Line segments: their distances, strikes and networks."""
