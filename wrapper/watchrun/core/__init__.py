"""Pure logic: the model, the lifecycle and the assessment. No I/O and no clock."""
