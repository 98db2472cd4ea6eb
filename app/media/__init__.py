"""The media lane: from the URL of a post or page to a video that is known to play."""
