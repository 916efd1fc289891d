"""What `top` and the dashboard share."""
