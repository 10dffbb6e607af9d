"""Writing labelled sentences and tagged texts. Writers yield text as their input arrives."""
