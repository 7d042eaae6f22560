"""One thin file for each command, installed as `cpde_tools`."""
