"""What happens unattended when its time comes."""
