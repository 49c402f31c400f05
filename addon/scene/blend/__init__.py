"""Reading and writing what the blending tools work on."""
