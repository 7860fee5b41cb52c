"""Files of results and of test vectors."""
