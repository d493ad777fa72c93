"""params.yaml and experiments.yaml, validated."""
