"""What the commands share: arguments, messages and printing."""
