"""The methods that find a row on which a formula is true, or prove that there is none."""
