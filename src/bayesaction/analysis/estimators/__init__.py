"""Rules from observations to actions, and their risk over all the data that they might see."""
