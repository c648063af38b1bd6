"""The semantic mapper: attacks and responses as points in one space."""
