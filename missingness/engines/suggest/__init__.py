"""What `suggest` may propose, and what a proposal would hide."""
