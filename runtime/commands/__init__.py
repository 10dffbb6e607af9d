"""The commands of the small install."""
