"""Real HTCondor pools in Podman containers, and the pieces that make them leak."""
