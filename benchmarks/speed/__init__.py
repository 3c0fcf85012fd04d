"""`make bench`: reportgen beside its peers, as whole processes, on synthetic inputs."""
