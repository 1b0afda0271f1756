"""What a sender writes, and what it is answered."""
