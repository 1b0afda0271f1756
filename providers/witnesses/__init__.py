"""Outside parties that stamp a tree head, one file for each kind. Nothing but the head and hashes is sent to them."""
