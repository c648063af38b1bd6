"""The Faust application that runs the rounds and signs each release."""
