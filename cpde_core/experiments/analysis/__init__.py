"""The papers' figures, for any trained run. A pipeline describes its run as a `Subject`."""
