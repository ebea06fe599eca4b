"""This package learns the rows of new tokens from the user's text, with the original model as the teacher."""
