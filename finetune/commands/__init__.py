"""One file for each command that trains, exports, scores or converts."""
