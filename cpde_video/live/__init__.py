"""Live video: a source → a feed of frames at regular steps → a stream → an event as each action starts and ends."""
