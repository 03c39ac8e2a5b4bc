"""What a segment stores of each document: its id, its title and text, and its passages."""
