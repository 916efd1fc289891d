"""What `doctor` runs: real workers under a real watchrun, in a scratch folder."""
