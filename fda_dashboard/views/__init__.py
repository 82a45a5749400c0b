"""The parts that pages are made of. Each draws widgets and figures, and leaves the computing to the core."""
