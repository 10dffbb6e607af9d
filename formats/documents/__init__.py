"""Reading what is to be tagged, as records that keep their own fields."""
