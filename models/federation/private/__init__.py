"""What hides a site in a round: added noise, and encrypted sums."""
